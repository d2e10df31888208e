// A seeded generator of random arrays.
#pragma once

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include <ndfuse/functors/math/rounding.hpp>
#include <ndfuse/functors/random/quick_normal.hpp>
#include <ndfuse/functors/random/random.hpp>
#include <ndfuse/ops/common/advice.hpp>
#include <ndfuse/ops/common/order.hpp>
#include <ndfuse/ops/random/sampling.hpp>

namespace ndfuse {

/// Each call gives a new array. Its elements depend on the seed, on how many calls came before and
/// on their row-major positions, and not on the place, the threads or the instruction set.
///
/// A generator is two numbers, so a copy replays it. Threads may share one: each call takes a
/// number of its own. Its members have a last template parameter, which callers leave alone.
class Generator {  // NOLINT(cppcoreguidelines-special-member-functions): a move is a copy.
 public:
  /// All that a generator holds. To resume a run, save both numbers.
  struct State {
    std::uint64_t seed = 0;
    std::uint64_t calls = 0;

    friend bool operator==(const State&, const State&) = default;
  };

  explicit Generator(const State& state) : seed_(state.seed), calls_(state.calls) {}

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

  [[nodiscard]] State state() const { return {seed_, calls_.load()}; }
  void set_state(const State& state) { *this = Generator(state); }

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
    return numbered([&](const detail::RandomCall& call) {
      const auto keys = detail::draw_array(call, "permutation",
                                           detail::math::Integers<Key>{0, detail::largest<Key>},
                                           DDim(count.value), place);
      return detail::sorting_order(keys, 0, false);
    });
  }

  /// A copy of `x`, shuffled along an axis.
  template <Expression X, detail::AxisArgument Axis = AxisOptions, class B = detail::Build>
  [[nodiscard]] auto permutation(const X& x, const Axis& axis = {.axis = 0}) {
    return numbered([&](const detail::RandomCall& call) {
      return detail::array_for<X>(
          detail::shuffled_copy(call, detail::evaluate_for_reading(x), detail::given_axis(axis)));
    });
  }

  /// Puts the positions along an axis in a random order, in place. It is a write like `assign`.
  template <Array A, detail::AxisArgument Axis = AxisOptions, class B = detail::Build>
  void shuffle(A&& x, const Axis& axis = {.axis = 0}) {
    detail::require_writable<typename std::remove_cvref_t<A>::element_type>();
    detail::require_lasting<A>("shuffle", x);
    numbered([&](const detail::RandomCall& call) {
      detail::shuffle_axis(call, x, detail::given_axis(axis));
    });
  }

  /// A sample of the numbers from 0 up to and without `count`:
  /// `choice(10, {3}, {.replace = false})`.
  template <detail::ShapeLike Shape = Dim<0>, detail::Place P = Cpu, class B = detail::Build>
  [[nodiscard]] auto choice(detail::Extent count, const Shape& shape = {},
                            const std::type_identity_t<ChoiceOptions<P>>& options = {},
                            const P& place = {}) {
    detail::checked_axis("choice", options.axis, 1);
    return numbered([&](const detail::RandomCall& call) {
      return detail::chosen_indices(call, count.value, detail::to_shape(shape), options, place);
    });
  }

  template <std::size_t N, detail::Place P = Cpu, class B = detail::Build>
  [[nodiscard]] auto choice(detail::Extent count, const detail::Extent (&shape)[N],
                            const std::type_identity_t<ChoiceOptions<P>>& options = {},
                            const P& place = {}) {
    return choice(count, detail::to_dim(shape), options, place);
  }

  /// A sample of the positions along an axis of `x`. The shape takes the place of that axis.
  template <Expression X, detail::ShapeLike Shape = Dim<0>, class B = detail::Build>
  [[nodiscard]] auto choice(const X& x, const Shape& shape = {},
                            const ChoiceOptions<detail::place_of<X>>& options = {}) {
    const index_t count = x.shape(detail::checked_axis("choice", options.axis, x.rank()));
    return numbered([&](const detail::RandomCall& call) {
      const auto indices =
          detail::chosen_indices(call, count, detail::to_shape(shape), options, x.place());
      return ndfuse::eval(ndfuse::take(x, indices, options.axis));
    });
  }

  template <Expression X, std::size_t N, class B = detail::Build>
  [[nodiscard]] auto choice(const X& x, const detail::Extent (&shape)[N],
                            const ChoiceOptions<detail::place_of<X>>& options = {}) {
    return choice(x, detail::to_dim(shape), options);
  }

  // Spellings of NumPy's, whose errors name ours.
  template <class T = void>
  void uniform(detail::RealOption, detail::RealOption, std::initializer_list<detail::Extent>)
      NDFUSE_REFUSED("the shape comes first: generator.uniform<float>({2, 3}, low, high)");
  template <class T = void>
  void normal(detail::RealOption, detail::RealOption, std::initializer_list<detail::Extent>)
      NDFUSE_REFUSED("the shape comes first: generator.normal<float>({2, 3}, mean, deviation)");
  template <class T = void>
  void integers(detail::Extent, detail::Extent, std::initializer_list<detail::Extent>)
      NDFUSE_REFUSED("the shape comes first: generator.integers({2, 3}, low, high)");
  void uniform(std::initializer_list<detail::Extent>, ...)
      NDFUSE_REFUSED("name the element type: generator.uniform<float>({2, 3})");
  void normal(std::initializer_list<detail::Extent>, ...)
      NDFUSE_REFUSED("name the element type: generator.normal<float>({2, 3})");
  template <class Vector, class... Rest>
    requires(!Expression<Vector>) && requires(Vector& vector) { vector.data(); }
  void choice(Vector&&, const Rest&...) NDFUSE_REFUSED("view it as an array: nd::wrap(vector)");
  template <class Vector>
    requires(!Expression<Vector>)
  void shuffle(Vector&&) NDFUSE_REFUSED("view it as an array: nd::wrap(vector)");
  template <class... Ts>
  void random(detail::advice::Anything = {})
      NDFUSE_REFUSED("write generator.uniform<float>({2, 3})");
  template <class... Ts>
  void standard_normal(detail::advice::Anything = {})
      NDFUSE_REFUSED("write generator.normal<float>({2, 3})");

 private:
  // Gives work(call) the number of this call. One that fails gives its number back, unless another
  // thread has taken a later one.
  template <class Work>
  auto numbered(const Work& work) {
    const std::uint64_t call = calls_++;
    const auto give_back = [&] {
      std::uint64_t next = call + 1;
      calls_.compare_exchange_strong(next, call);
    };
    return detail::on_exception([&] { return work(detail::RandomCall{seed_, call}); }, give_back);
  }

  template <class Distribution, class D, class P>
  auto draw(const char* operation, Distribution distribution, const D& shape, const P& place) {
    return numbered([&](const detail::RandomCall& call) {
      return detail::draw_array(call, operation, distribution, shape, place);
    });
  }

  std::uint64_t seed_;
  std::atomic<std::uint64_t> calls_ = 0;
};

}  // namespace ndfuse
