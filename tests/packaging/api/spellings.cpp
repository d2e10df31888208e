// The record of the forms that NumPy's users write: braces, named axes, splits and samples.
#include <array>
#include <span>
#include <tuple>
#include <vector>

#include "packaging/api/record.hpp"

namespace record::spellings {

using Matrix = Array<float, 2>;
using Vector = Array<float, 1>;
using Dynamic = Array<float, any_rank>;
extern nd::Generator generator;
extern Array<std::uint8_t, 2> bytes;
extern Array<long long, 2> wide;

static_assert(std::tuple_size_v<nd::Dim<3>> == 3 && std::tuple_size_v<const nd::DDim> == 2);
GIVES(x.shape().get<0>(), const index_t&);
GIVES(x.span(), std::span<float>);
GIVES(*nd::rows(x).begin(), Vector);
GIVES(nd::rows(x + 1, {.axis = 1})[0], Array<const float, 1>);
static_assert(
    std::same_as<decltype(nd::rows(x).begin())::iterator_concept, std::random_access_iterator_tag>);

GIVES(nd::concatenate({x + 1, dynamic}, 1), Dynamic);
GIVES(nd::concat({n, nd::ones<double>({3, 1})}, {.axis = 1}), Array<double, any_rank>);
GIVES(nd::stack({mask, bytes}), Array<std::uint8_t, any_rank>);
GIVES(nd::stack({n, wide}), Array<std::int64_t, any_rank>);
GIVES(nd::stack({x, x}, nd::AxisOptions{.axis = 1}), Array<float, 3>);
GIVES(nd::hstack({v, v}), Vector);
GIVES(nd::hstack({0.5, v}), Dynamic);
GIVES(nd::vstack(std::tuple(v, x)), Matrix);
GIVES(nd::column_stack(std::vector{v, v}), Matrix);
GIVES(nd::dstack({x, x}), Array<float, 3>);

GIVES(nd::split(x, 2), std::vector<Matrix>);
GIVES(nd::split(x, {1, 3}, 1), std::array<Matrix, 3>);
GIVES(nd::split<2>(x + 1, -1), std::array<Matrix, 2>);
GIVES(nd::array_split(dynamic, std::vector{1}, {.axis = 1}), std::vector<Dynamic>);
GIVES(nd::hsplit(x, i), std::vector<Matrix>);
GIVES(nd::vsplit(x, {1}), std::array<Matrix, 2>);
GIVES(nd::dsplit<3>(dynamic), std::array<Dynamic, 3>);

GIVES(nd::transpose(x), Matrix);
GIVES(nd::transpose(dynamic, {1, 0}), Matrix);
GIVES(nd::transpose(x, 0, 1), Matrix);
GIVES(x.flatten(), Vector);
GIVES(nd::flatten(x + 1), Vector);
GIVES(nd::flatten(x, 0, 1), Dynamic);
GIVES(nd::pad(x, 1, {.mode = nd::PadMode::symmetric}), Matrix);
GIVES(nd::pad(x, 1, {.mode = nd::PadMode::wrap}), Matrix);
GIVES(nd::linspace<float>(0, 1, 4, nd::LinspaceOptions{.endpoint = false}), Vector);
GIVES(nd::linspace<float>(0, 1, 4, {.endpoint = false}, nd::Cpu{}), Vector);
GIVES_LAZY(nd::nan_to_num(x, nd::NanToNumOptions{.nan = 0, .posinf = 1, .neginf = -1}), float, 2);

GIVES(nd::trace(x), float);
GIVES(nd::diag(v, 1), Matrix);
GIVES(nd::diag({1.F, 2.F}), Matrix);
GIVES(nd::asarray({{1.F, 2.F}, {3.F, 4.F}}), Matrix);
GIVES(nd::diag(x), Vector);
GIVES(nd::diag(dynamic), Dynamic);
GIVES(nd::cross(x, v), Matrix);
GIVES(nd::cross(x, x, {.axis = 0}), Matrix);
GIVES(nd::kron(x, v), Matrix);

GIVES(nd::take(x, {0, 2}, 1), Matrix);
GIVES(nd::take(x, 0, 1), Vector);
GIVES(nd::take(x, std::vector{0, 2}), Vector);
GIVES(nd::take(x, i, {.axis = 1}), Matrix);
GIVES(nd::index(x, {i, n}), Dynamic);
GIVES(nd::index_add(x, {0, 2}, 1, 0), void);
GIVES(nd::argwhere(mask), Array<index_t, 2>);
GIVES(nd::one_hot(i), Array<index_t, 2>);
GIVES(nd::one_hot<float>(i, 10), Matrix);

GIVES_LAZY(nd::sum(x, {.axis = 1}), float, 1);
GIVES_LAZY(nd::sum(x, {1}), float, 1);
GIVES_LAZY(nd::sum(dynamic, {0, 1, 2}), float, any_rank);
GIVES_LAZY(nd::all(mask, {0, 1}), bool, 0);
GIVES_LAZY(nd::stddev(x, {.axis = 0, .ddof = 1, .keepdims = true}), float, any_rank);
GIVES_LAZY(nd::argmax(x, {.axis = 1}), index_t, 1);
GIVES_LAZY(nd::all(mask, {.axis = 1}), bool, 1);
GIVES_LAZY(nd::all(mask, {}), bool, 2);
GIVES_LAZY(nd::all(mask, {.axis = {0, 1}, .keepdims = true}), bool, any_rank);
GIVES_LAZY(nd::var(x, nd::ReduceOptions{.axis = nd::none, .ddof = 1}), float, any_rank);
GIVES_LAZY(nd::norm(x, {.axis = 1, .keepdims = true}), float, any_rank);
GIVES(nd::median(x, {.axis = 1}), Vector);
GIVES(nd::quantile(x, 0.5, {.axis = 1}), Vector);
GIVES(nd::quantile(x, 0.5, {.axis = 1, .keepdims = true}), Dynamic);

GIVES(generator.state(), nd::Generator::State);
GIVES(nd::Generator(nd::Generator::State{.seed = 1, .calls = 2}).set_state({1, 2}), void);
GIVES(generator.choice(10), Array<index_t, 0>);
GIVES(generator.choice(10, 3, nd::ChoiceOptions<>{.replace = false}), Array<index_t, 1>);
GIVES(generator.choice(x, {2}, {.p = v, .axis = 1}), Matrix);
GIVES(generator.choice(v, {2, 2}, {.p = std::vector{0.5, 0.5}}), Matrix);
GIVES(generator.permutation(x, 1), Matrix);
GIVES(generator.shuffle(x), void);

}  // namespace record::spellings
