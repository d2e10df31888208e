// The record of Vec, Mat and users' kernels.
#include "packaging/api/record.hpp"

namespace record::kernels {

using Point = nd::Vec<float, 3>;
using Turn = nd::Mat<float, 3, 3>;
extern Point point;
extern Turn turn;
extern Array<Point, 1> points;
extern Array<Turn, 1> turns;
extern nd::Accessor<float, nd::Dim<2>> accessor;

GIVES(Point::full(1), Point);
GIVES(point + 1, Point);
GIVES(nd::cross(point, point), Point);
GIVES(nd::normalize(point), Point);
GIVES(nd::matmul(turn, point), Point);
GIVES(nd::sqrt(point), Point);
GIVES(Turn::identity(), Turn);
GIVES(turn.transpose(), Turn);
GIVES(nd::inverse(turn), Turn);
GIVES(nd::outer(point, point), Turn);
GIVES(nd::dot(point, point), float);
GIVES(nd::length(point), float);
GIVES(nd::trace(turn), float);
GIVES(nd::determinant(turn), float);
GIVES(point[0], float&);
GIVES(point.get<0>(), float&);
GIVES(turn(0, 1), float&);
GIVES((point < 0).any(), bool);
GIVES(turn.all(), bool);
GIVES(point == point, bool);
GIVES(Point::size(), int);
GIVES(Turn::rows(), int);
GIVES(Turn::columns(), int);

GIVES(nd::as_scalars(points), Array<float, 2>);
GIVES(nd::as_elements<Point>(x), Array<Point, 1>);
GIVES_LAZY(points* v, Point, 1);
GIVES_LAZY(nd::cross(points, point), Point, 1);
GIVES_LAZY(nd::matmul(turns, points), Point, 1);
GIVES_LAZY(nd::dot(points, points), float, 1);
GIVES_LAZY(nd::length(points), float, 1);
GIVES_LAZY(nd::determinant(turns), float, 1);

inline constexpr auto halve = [] NDFUSE_FN(float value) { return value / 2.0; };
inline constexpr auto twice = [](auto batch) { return batch + batch; };
inline constexpr auto clear = [] NDFUSE_FN(float& value) { value = 0; };
inline constexpr auto ignore = [] NDFUSE_FN(index_t /*row*/, index_t /*column*/) {};

GIVES_LAZY(nd::map(halve, x), double, 2);
GIVES_LAZY(nd::map_simd(twice, x), float, 2);
GIVES(nd::for_each(clear, x), void);
GIVES(nd::for_each_index({2, 3}, nd::Cpu{}, ignore), void);
GIVES(nd::Parallel(nd::parallel), nd::Parallel);
GIVES(nd::for_each(nd::parallel, clear, x), void);
GIVES(nd::for_each_index(nd::parallel, {2, 3}, nd::Cpu{}, ignore), void);
GIVES(x.accessor(), decltype(accessor));
GIVES(accessor(0, 1), float&);
GIVES(accessor.clamped(-1, 1), const float&);
GIVES(nd::atomic_add(accessor(0, 1), 1), float);

}  // namespace record::kernels
