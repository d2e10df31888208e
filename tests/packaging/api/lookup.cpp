// No private function is found beside a user's own, so adding one breaks no program.
#include "packaging/api/record.hpp"

namespace ndfuse::detail {
void private_function(const auto& /*anything*/) {}

inline namespace NDFUSE_BUILD {
namespace math {
using detail::private_function;
}  // namespace math
}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail

namespace record::lookup {

template <class T>
concept FindsPrivate = requires(const T& value) { private_function(value); };

static_assert(FindsPrivate<nd::detail::Extent>, "the probe works");
static_assert(!FindsPrivate<decltype(x)>);
static_assert(!FindsPrivate<decltype(x.begin())>);
static_assert(!FindsPrivate<decltype(nd::layer_norm(x + 1))>);
static_assert(!FindsPrivate<nd::DArray>);
static_assert(!FindsPrivate<nd::DDim>);
static_assert(!FindsPrivate<nd::float16>);
static_assert(!FindsPrivate<nd::Mat<nd::bfloat16, 2, 2>>);
static_assert(!FindsPrivate<nd::LayerNormOptions>);

// Nor does a public one take the call of another library, whose type only mentions one of ndfuse's.
template <class T>
struct Text {};

template <class T, class... Rest>
constexpr int concat(const Text<T>& /*first*/, const Rest&... /*rest*/) {
  return 1;
}

static_assert(concat(Text<nd::Cpu>{}, Text<int>{}) == 1);

}  // namespace record::lookup
