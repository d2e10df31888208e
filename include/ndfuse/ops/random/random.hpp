// A seeded generator of random arrays.
#pragma once

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <ndfuse/functors/math/rounding.hpp>
#include <ndfuse/functors/random/quick_normal.hpp>
#include <ndfuse/functors/random/random.hpp>
#include <ndfuse/ops/common/order.hpp>

namespace ndfuse {

/// Each call gives a new array. Its elements depend on the seed, on how many calls came before and
/// on their row-major positions, and not on the place, the threads or the instruction set.
///
/// A generator is two numbers, so a copy replays it. Threads may share one: each call takes a
/// number of its own. Its members have a last template parameter, which callers leave alone.
class Generator {  // NOLINT(cppcoreguidelines-special-member-functions): a move is a copy.
 public:
  template <detail::Integer Seed>
  explicit Generator(Seed seed) : seed_(static_cast<std::uint64_t>(seed)) {}

  Generator(const Generator& other) noexcept : seed_(other.seed_), calls_(other.calls_.load()) {}

  Generator& operator=(const Generator& other) noexcept {
    if (this != &other) {
      seed_ = other.seed_;
      calls_ = other.calls_.load();
    }
    return *this;
  }

  ~Generator() = default;

  /// From `low` up to and without `high`. If they are equal, every element is that number.
  template <detail::Floating T, detail::ShapeLike Shape = Dim<0>, detail::Place P = Cpu,
            class B = detail::Build>
  [[nodiscard]] auto uniform(const Shape& shape, detail::RealOption low, detail::RealOption high,
                             const P& place = {}) {
    using Wide = detail::compute_t<T>;
    const auto first = static_cast<T>(low.value);
    const auto limit = static_cast<T>(high.value);
    const Wide span = limit - first;
    if (!(span >= 0 && span <= detail::largest<Wide>)) {
      detail::fail<ValueError>("uniform: no finite range of ", detail::dtype_name<T>(),
                               " runs from ", low.value, " to ", high.value);
    }
    const detail::math::Uniform<T> distribution{first, span,
                                                detail::math::NextAfter<T>{}(limit, first)};
    return draw("uniform", distribution, detail::to_shape(shape), place);
  }

  /// From 0 up to and without 1.
  template <detail::Floating T, detail::ShapeLike Shape = Dim<0>, detail::Place P = Cpu,
            class B = detail::Build>
  [[nodiscard]] auto uniform(const Shape& shape, const P& place = {}) {
    return uniform<T, Shape, P, B>(shape, 0, 1, place);
  }

  template <detail::Floating T, detail::ShapeLike Shape = Dim<0>, detail::Place P = Cpu,
            class B = detail::Build>
  [[nodiscard]] auto normal(const Shape& shape, detail::RealOption mean,
                            detail::RealOption deviation, const P& place = {}) {
    if (!(deviation.value >= 0)) {
      detail::fail<ValueError>("normal: the deviation is ", deviation.value,
                               ", and must be 0 or more");
    }
    using Normal = std::conditional_t<std::same_as<P, Cpu> || std::same_as<T, double>,
                                      detail::math::Normal<T>, detail::math::QuickNormal<T>>;
    return draw("normal", Normal{mean.value, deviation.value}, detail::to_shape(shape), place);
  }

  /// With mean 0 and standard deviation 1.
  template <detail::Floating T, detail::ShapeLike Shape = Dim<0>, detail::Place P = Cpu,
            class B = detail::Build>
  [[nodiscard]] auto normal(const Shape& shape, const P& place = {}) {
    return normal<T, Shape, P, B>(shape, 0, 1, place);
  }

  /// From `low` up to and without `high`.
  template <std::integral T = index_t, detail::ShapeLike Shape = Dim<0>, detail::Integer Low,
            detail::Integer High, detail::Place P = Cpu, class B = detail::Build>
  [[nodiscard]] auto integers(const Shape& shape, Low low, High high, const P& place = {}) {
    if (std::cmp_less_equal(high, low)) {
      detail::fail<ValueError>("integers: no integer lies from ", low, " up to ", high);
    }
    const auto first = static_cast<std::uint64_t>(detail::convert_scalar<T>("integers", low));
    if (std::cmp_greater(high, 0)) {
      detail::convert_scalar<T>("integers", high - 1);
    }
    const detail::math::Integers<T> distribution{first, static_cast<std::uint64_t>(high) - first};
    return draw("integers", distribution, detail::to_shape(shape), place);
  }

  /// Braces give a static rank, as they do for the factories.
  template <detail::Floating T, std::size_t N, class... Rest, class B = detail::Build>
  [[nodiscard]] auto uniform(const detail::Extent (&shape)[N], const Rest&... rest) {
    return uniform<T>(detail::to_dim(shape), rest...);
  }

  template <detail::Floating T, std::size_t N, class... Rest, class B = detail::Build>
  [[nodiscard]] auto normal(const detail::Extent (&shape)[N], const Rest&... rest) {
    return normal<T>(detail::to_dim(shape), rest...);
  }

  template <std::integral T = index_t, std::size_t N, class... Rest, class B = detail::Build>
  [[nodiscard]] auto integers(const detail::Extent (&shape)[N], const Rest&... rest) {
    return integers<T>(detail::to_dim(shape), rest...);
  }

  /// The numbers from 0 up to and without `count`, in a random order.
  template <detail::Place P = Cpu, class B = detail::Build>
  [[nodiscard]] NDArray<index_t, Dim<1>, P> permutation(detail::Extent count, const P& place = {}) {
    using Key = std::uint64_t;
    return numbered([&](std::uint64_t call) {
      const auto keys =
          draw_for(call, "permutation", detail::math::Integers<Key>{0, detail::largest<Key>},
                   DDim(count.value), place);
      return detail::sorting_order(keys, 0, false);
    });
  }

 private:
  // Gives work(call) the number of this call. One that fails gives its number back, unless another
  // thread has taken a later one.
  template <class Work>
  auto numbered(const Work& work) {
    const std::uint64_t call = calls_++;
    try {
      return work(call);
    } catch (...) {
      std::uint64_t next = call + 1;
      calls_.compare_exchange_strong(next, call);
      throw;
    }
  }

  template <class Distribution, class D, class P>
  auto draw(const char* operation, Distribution distribution, const D& shape, const P& place) {
    return numbered(
        [&](std::uint64_t call) { return draw_for(call, operation, distribution, shape, place); });
  }

  template <class Distribution, class D, class P>
  auto draw_for(std::uint64_t call, const char* operation, Distribution distribution,
                const D& shape, const P& place) const {
    auto array = detail::allocate_array<typename Distribution::Output>(operation, shape, place);
    detail::math::Draw<Distribution> fill{distribution, detail::lanes_in(array), array.size(),
                                          seed_, call};
    if constexpr (std::same_as<P, Cuda>) {
      fill.draw_offset = detail::Backend<P>::Replay::draw_offset(place);
    }
    detail::Backend<P>::for_each(detail::divide_up(array.size(), fill.per_item), 64, fill, place);
    return array;
  }

  std::uint64_t seed_;
  std::atomic<std::uint64_t> calls_ = 0;
};

}  // namespace ndfuse
