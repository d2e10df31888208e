// The record of shapes, arrays, factories and element types.
#include <cstddef>
#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <tuple>
#include <vector>

#include "packaging/api/record.hpp"

namespace record::arrays {

using Matrix = Array<float, 2>;
extern nd::Dim<2> fixed;
extern nd::DDim shape;
extern std::vector<float> numbers;
extern std::ostream& stream;
extern nd::Generator generator;

static_assert(std::tuple(NDFUSE_VERSION_MAJOR, NDFUSE_VERSION_MINOR, NDFUSE_VERSION_PATCH) >=
              std::tuple(1, 0, 0));
static_assert(std::same_as<nd::index_t, std::int64_t> && nd::max_rank >= 12);
static_assert(std::same_as<nd::NDArray<float>, nd::NDArray<float, nd::DDim, nd::Cpu>>);
static_assert(std::same_as<std::tuple<Matrix::element_type, Matrix::dim_type, Matrix::place_type>,
                           std::tuple<float, nd::Dim<2>, nd::Cpu>>);

template <class... Errors>
inline constexpr bool are_errors = (std::derived_from<Errors, nd::Error> && ...);
static_assert(are_errors<nd::ShapeError, nd::IndexError, nd::TypeError, nd::ValueError, nd::IoError,
                         nd::CudaError>);

GIVES(nd::make_dim(2, 3), nd::Dim<2>);
GIVES(nd::flatten_to_2d(shape, 1), nd::Dim<2>);
GIVES(nd::contiguous_strides(fixed), nd::Dim<2>);
GIVES(nd::unravel(1, fixed), nd::Dim<2>);
GIVES(fixed + shape, nd::Dim<2>);
GIVES(fixed - fixed, nd::Dim<2>);
GIVES(fixed* fixed, nd::Dim<2>);
GIVES(nd::make_ddim({2, 3}), nd::DDim);
GIVES(nd::slice_ddim(shape, 0, 1), nd::DDim);
GIVES(nd::product(shape), index_t);
GIVES(nd::linearize(fixed, shape), index_t);
GIVES(shape.at(-1), index_t);
GIVES(nd::arity(shape), int);
GIVES(shape.rank(), int);
GIVES(nd::visit([](auto dim) { return dim.rank(); }, shape), int);
GIVES(nd::contained(fixed, shape), bool);
GIVES(fixed == shape, bool);
GIVES(nd::vectorize(shape), std::vector<index_t>);
GIVES(shape[0], index_t&);
GIVES(shape.push_back(1), void);
GIVES(shape.size(), std::size_t);
GIVES(std::hash<nd::DDim>{}(shape), std::size_t);

GIVES(nd::empty<float>({2, 3}), Matrix);
GIVES(nd::zeros<float>(fixed), Matrix);
GIVES(nd::ones<float>({2, 3}, nd::Cpu{}), Matrix);
GIVES(nd::full({2, 3}, 1.5F), Matrix);
GIVES(nd::empty_like(x), Matrix);
GIVES(nd::zeros_like(x), Matrix);
GIVES(nd::ones_like<float>(n), Matrix);
GIVES(nd::full_like(x, 2), Matrix);
GIVES(nd::eye<float>(2), Matrix);
GIVES(nd::eye<float>(2, 3, 1), Matrix);
GIVES(nd::wrap(numbers, {2, -1}), Matrix);
GIVES(nd::wrap(numbers.data(), {2, 3}, {1, 2}, std::make_shared<int>(), nd::Cpu{}), Matrix);
GIVES(nd::eval(x + 1), Matrix);
GIVES(nd::eval(x + 1, x, nd::argmax(x, 0)), std::tuple<Matrix, Matrix, Array<index_t, 1>>);
GIVES(nd::tie(x, v.slice(nd::range(1, 3))).assign(x + 1, 0), void);
GIVES(nd::astype<float>(n), Matrix);
GIVES(nd::arange<float>(0, 4, 2), Array<float, 1>);
GIVES(nd::linspace<float>(0, 1, 5), Array<float, 1>);
GIVES(nd::wrap(numbers), Array<float, 1>);
GIVES(nd::asarray(numbers), Array<float, 1>);
GIVES(nd::zeros<float>(shape), Array<float, any_rank>);
GIVES(generator.uniform<float>({2, 3}, 0, 1), Matrix);
GIVES(generator.uniform<float>({}), Array<float, 0>);
GIVES(generator.normal<float>({2, 3}, nd::Cpu{}), Matrix);
GIVES(generator.normal<float>(shape, 0, 1, nd::Cpu{}), Array<float, any_rank>);
GIVES(generator.integers({2}, 0, 6), Array<index_t, 1>);
GIVES(nd::arange(4), Array<index_t, 1>);
GIVES(nd::Generator(1).permutation(4), Array<index_t, 1>);

GIVES(x.shape(), const nd::Dim<2>&);
GIVES(x.strides(), const nd::Dim<2>&);
GIVES(x.shape(0), index_t);
GIVES(x.size(), index_t);
GIVES(x.data(), float*);
GIVES(x.place(), const nd::Cpu&);
GIVES(x.is_contiguous(), bool);
GIVES(x(0, 1), float&);
GIVES(x[fixed], float&);
GIVES(x.at(0, 1), float&);
GIVES(x.item(), float);
GIVES((x + 1).item(), float);
GIVES(x.begin(), Matrix::iterator);
GIVES(x.end(), Matrix::iterator);
GIVES(x.assign(v), void);
GIVES(x.fill(0), void);
GIVES(x.clone(), Matrix);
GIVES(x.contiguous(), Matrix);
GIVES(x.to(nd::Cpu{}), Matrix);
GIVES(x.slice(0, nd::newaxis, nd::all), Matrix);
GIVES(x.slice(nd::ellipsis, nd::range(0, nd::none, 2)), Matrix);
GIVES(x.transpose(), Matrix);
GIVES(x.transpose(0, 1), Matrix);
GIVES(x.permute({1, 0}), Matrix);
GIVES(v.reshape({1, -1}), Matrix);
GIVES(v.unsqueeze(0), Matrix);
GIVES(x.squeeze(), Array<float, any_rank>);
GIVES(x.squeeze(0), Array<float, 1>);
GIVES(v.broadcast_to({2, 2}), Array<const float, 2>);
GIVES_LAZY((x + 1).slice(0), float, 1);
GIVES(stream << x, std::ostream&);
GIVES(stream << shape, std::ostream&);
GIVES(nd::explain(x + 1), std::string);
GIVES(nd::explain(x + 1, nd::sum(x, 0)), std::string);
GIVES(nd::set_memory_cache_limit(0), index_t);

GIVES(nd::synchronize(nd::Cpu{}), void);
GIVES(nd::wrap(numbers.data(), {2}, nd::Cuda{.device = 0, .stream = nullptr}),
      nd::NDArray<float, nd::Dim<1>, nd::Cuda>);
GIVES(nd::CudaError("text", 2).code(), int);
GIVES(nd::CudaError("text").is_out_of_memory(), bool);
GIVES(nd::AnyPlace(nd::Cpu{}).is_cuda(), bool);
GIVES(nd::AnyPlace().cuda(), nd::Cuda);

using Half = nd::finfo<nd::float16>;
static_assert(Half::bits == 16 && Half::max == 65504 && Half::min == -65504);
static_assert(Half::eps == 0x1p-10F && Half::smallest_normal == 0x1p-14F);
static_assert(std::same_as<nd::iinfo<int>::dtype, int> && nd::isdtype<int>("integral"));
static_assert(std::same_as<nd::result_type<nd::float16, nd::bfloat16>, float>);
static_assert(nd::can_cast<nd::bfloat16, float>);

}  // namespace record::arrays
