// Dim<N> and DDim: a shape, a set of strides or an index, of static or of run-time rank.
#pragma once

#include <concepts>
#include <cstddef>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>

#include <ndfuse/core/config.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>

namespace ndfuse {

template <int N>
class Dim;
class DDim;

namespace detail {

NDFUSE_FN constexpr int checked_rank(const char* operation, index_t rank) {
  if (rank < 0 || rank > max_rank) {
    fail_anywhere<ShapeError>(operation, ": rank ", rank, " is outside the supported 0 to ",
                              int{max_rank});
  }
  return static_cast<int>(rank);
}

// Maps -count..count-1 to 0..count-1, as Python does.
NDFUSE_FN constexpr int checked_axis(const char* operation, Extent axis, int count) {
  if (axis.value < -count || axis.value >= count) {
    fail_anywhere<IndexError>(operation, ": axis ", axis.value, " is out of range for rank ",
                              count);
  }
  return static_cast<int>(axis.value < 0 ? axis.value + count : axis.value);
}

// How many names a structured binding has. C++ needs one number for each type, so a dynamic rank
// takes that of a matrix.
template <int Rank>
inline constexpr int bound_names = Rank == dynamic_rank ? 2 : Rank;

namespace sealed {

template <int Rank>
class RankStorage {
 protected:
  static constexpr int rank_ = Rank;  // NOLINT(readability-identifier-naming): stands for a member.
};

template <>
class RankStorage<dynamic_rank> {
 protected:
  int rank_ = 0;
};

// Everything that Dim<N> and DDim share.
template <int Rank>
class DimBase : protected RankStorage<Rank> {
  static constexpr int capacity = Rank == dynamic_rank ? max_rank : larger(Rank, 1);

 public:
  using value_type = index_t;
  using iterator = index_t*;
  using const_iterator = const index_t*;

  static constexpr int static_rank = Rank;

  // Value by value: for a whole DDim, GCC would use `rep stos`, which is slow to start.
  NDFUSE_FN constexpr DimBase() {
    NDFUSE_UNROLL
    for (index_t& value : values_) {
      value = 0;
    }
  }

  template <Integer... I>
    requires(sizeof...(I) > 0)
  NDFUSE_FN constexpr explicit DimBase(I... values) : values_{to_index(values)...} {
    if constexpr (Rank == dynamic_rank) {
      this->rank_ = sizeof...(I);
    }
  }

  [[nodiscard]] NDFUSE_FN constexpr int rank() const { return this->rank_; }
  [[nodiscard]] NDFUSE_FN constexpr std::size_t size() const { return to_size(rank()); }

  /// Not bounds-checked. The axis must be from 0 to rank() - 1.
  NDFUSE_FN constexpr index_t& operator[](Extent axis) { return values_[axis.value]; }
  NDFUSE_FN constexpr const index_t& operator[](Extent axis) const { return values_[axis.value]; }

  /// Bounds-checked. A negative axis counts from the end.
  [[nodiscard]] NDFUSE_FN constexpr index_t at(Extent axis) const {
    return values_[checked_axis("at", axis, rank())];
  }

  /// For structured bindings: `auto [rows, columns] = a.shape()`. A Dim<N> has N names. A DDim has
  /// two, and throws ShapeError unless its rank is 2.
  template <std::size_t Axis>
  NDFUSE_FN constexpr index_t& get() {
    require_bound_names<Axis>();
    return values_[Axis];
  }

  template <std::size_t Axis>
  [[nodiscard]] NDFUSE_FN constexpr const index_t& get() const {
    require_bound_names<Axis>();
    return values_[Axis];
  }

  NDFUSE_FN constexpr index_t* data() { return values_; }
  NDFUSE_FN constexpr index_t* begin() { return values_; }
  NDFUSE_FN constexpr index_t* end() { return values_ + rank(); }
  [[nodiscard]] NDFUSE_FN constexpr const index_t* data() const { return values_; }
  [[nodiscard]] NDFUSE_FN constexpr const index_t* begin() const { return values_; }
  [[nodiscard]] NDFUSE_FN constexpr const index_t* end() const { return values_ + rank(); }

 protected:
  template <int Other>
  NDFUSE_FN constexpr void copy_from(const DimBase<Other>& other) {
    if constexpr (Rank == dynamic_rank) {
      this->rank_ = other.rank();
    } else if (other.rank() != Rank) {
      fail_anywhere<ShapeError>("Dim<", Rank, ">: ", other, " has rank ", other.rank());
    }
    for (int axis = 0; axis < rank(); ++axis) {
      values_[axis] = other[axis];
    }
  }

  index_t values_[to_size(capacity)];

 private:
  template <std::size_t Axis>
  NDFUSE_FN constexpr void require_bound_names() const {
    static_assert(int{Axis} < bound_names<Rank>, "ndfuse: there is no such axis; use [axis]");
    if (rank() != bound_names<Rank>) {
      fail_anywhere<ShapeError>(
          "shape: two names cannot bind ", *this, "; a dynamic rank binds to ",
          "two, and for any other rank write nd::Dim<", rank(), ">(a.shape())");
    }
  }
};

}  // namespace sealed

using sealed::DimBase;

template <class D>
concept AnyDim = std::derived_from<D, DimBase<D::static_rank>>;

template <int Rank>
using dim_t = std::conditional_t<Rank == dynamic_rank, DDim, Dim<Rank>>;

template <AnyDim D>
NDFUSE_FN constexpr void set_rank(D& dim, int rank);

}  // namespace detail

/// N integers, for a rank known at compile time: `Dim<2>{3, 4}`.
template <int N>
class Dim : public detail::DimBase<N> {
  static_assert(N >= 0 && N <= max_rank, "ndfuse: a rank is from 0 to nd::max_rank");

 public:
  constexpr Dim() = default;

  template <detail::Integer... I>
    requires(N > 0 && sizeof...(I) == N)
  NDFUSE_FN constexpr Dim(I... values) : detail::DimBase<N>(values...) {}

  /// Throws ShapeError unless the rank is N.
  template <std::same_as<DDim> Dynamic>
  NDFUSE_FN constexpr Dim(const Dynamic& other) {
    this->copy_from(other);
  }
};

template <detail::Integer... I>
Dim(I...) -> Dim<sizeof...(I)>;

/// Up to `max_rank` integers, stored inline, for a rank known at run time: `DDim{3, 4}`.
class DDim : public detail::DimBase<dynamic_rank> {
 public:
  constexpr DDim() = default;

  template <detail::Integer... I>
    requires(sizeof...(I) > 0 && sizeof...(I) <= max_rank)
  NDFUSE_FN constexpr DDim(I... values) : DimBase(values...) {}

  template <int N>
  NDFUSE_FN constexpr DDim(const Dim<N>& other) {
    copy_from(other);
  }

  /// Adds a last axis. Throws ShapeError past `max_rank`.
  NDFUSE_FN constexpr void push_back(detail::Extent value) {
    rank_ = detail::checked_rank("push_back", rank_ + 1);
    values_[rank_ - 1] = value.value;
  }

 private:
  template <detail::AnyDim D>
  friend NDFUSE_FN constexpr void detail::set_rank(D& dim, int rank);
};

namespace detail {

// Sets the rank of a DDim. It does nothing to a Dim<N>.
template <AnyDim D>
NDFUSE_FN constexpr void set_rank([[maybe_unused]] D& dim, [[maybe_unused]] int rank) {
  if constexpr (D::static_rank == dynamic_rank) {
    dim.rank_ = rank;
  }
}

template <AnyDim D>
NDFUSE_FN constexpr D zero_dim(int rank) {
  D dim;
  set_rank(dim, rank);
  return dim;
}

}  // namespace detail

template <detail::AnyDim A, detail::AnyDim B>
NDFUSE_FN constexpr bool operator==(const A& a, const B& b) {
  bool equal = a.rank() == b.rank();
  for (int axis = 0; equal && axis < a.rank(); ++axis) {
    equal = a[axis] == b[axis];
  }
  return equal;
}

/// Prints `(2, 3, 4)`.
template <detail::AnyDim D>
std::ostream& operator<<(std::ostream& stream, const D& dim) {
  return stream << detail::concatenate_text(dim);
}

}  // namespace ndfuse

// Equal values hash equally, whether their rank is static or not.
template <ndfuse::detail::AnyDim D>
struct std::hash<D> {
  std::size_t operator()(const D& dim) const noexcept {
    const auto* bytes = reinterpret_cast<const char*>(dim.data());
    return std::hash<std::string_view>{}({bytes, dim.size() * sizeof(ndfuse::index_t)});
  }
};

template <int N>
struct std::tuple_size<ndfuse::Dim<N>>
    : std::integral_constant<std::size_t, ndfuse::detail::to_size(N)> {};

template <>
struct std::tuple_size<ndfuse::DDim>
    : std::tuple_size<ndfuse::Dim<ndfuse::detail::bound_names<ndfuse::dynamic_rank>>> {};

template <std::size_t Axis, int N>
struct std::tuple_element<Axis, ndfuse::Dim<N>> : std::type_identity<ndfuse::index_t> {};

template <std::size_t Axis>
struct std::tuple_element<Axis, ndfuse::DDim> : std::type_identity<ndfuse::index_t> {};
