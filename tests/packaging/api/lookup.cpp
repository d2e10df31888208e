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

}  // namespace record::lookup
