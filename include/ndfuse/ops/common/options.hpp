// The member types of option structs, which users fill in with designated initialisers.
#pragma once

#include <initializer_list>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/promotion.hpp>
#include <ndfuse/shape/axes.hpp>
#include <ndfuse/shape/slice.hpp>

namespace ndfuse::detail {

// The first member of each option struct. Nothing converts to it, so fields must be named:
// `{.axis = 1}` compiles, and a bare `{1}` does not.
class NamedFieldsOnly {
  [[maybe_unused]] char unused_ = 0;
};

// An optional axis, which accepts any integer type. If it is not given, the function's default
// applies.
struct AxisOption {
  constexpr AxisOption() = default;

  template <Integer I>
  constexpr AxisOption(I axis) : value(to_index(axis)), given(true) {}

  [[nodiscard]] constexpr index_t value_or(index_t fallback) const {
    return given ? value : fallback;
  }

  index_t value = 0;
  bool given = false;
};

// A list of axes or extents, which accepts one integer, braces, a Dim or a range. Use it where the
// length of the list does not affect the result's type.
struct IntegerList {
  IntegerList(std::initializer_list<Extent> list) : values(make_ddim(list)) {}

  template <ShapeLike List>
  IntegerList(const List& list) : values(to_shape(list)) {}

  DDim values;
};

// One axis or a list of them. `nd::none` stands for all the axes, as Python's None does.
struct AxesOption {
  AxesOption(None /*none*/) {}
  AxesOption(std::initializer_list<Extent> list) : values(make_ddim(list)), given(true) {}

  template <ShapeLike List>
  AxesOption(const List& list) : values(to_axis_list(list)), given(true) {}

  // Throws IndexError for an axis that is repeated, or out of range for this rank.
  [[nodiscard]] AxisSet to_set(const char* operation, int rank) const {
    return given ? listed_axes(operation, values, rank) : last_axes(rank);
  }

  DDim values;
  bool given = false;
};

// A real option that accepts any type of number, with no narrowing error in braces.
struct RealOption {
  template <Scalar S>
  constexpr RealOption(S number) : value(static_cast<double>(number)) {}

  double value;
};

// An optional real number. If it is not given, the function's default applies.
struct OptionalReal {
  constexpr OptionalReal() = default;

  template <Scalar S>
  constexpr OptionalReal(S number) : value(static_cast<double>(number)), given(true) {}

  [[nodiscard]] constexpr double value_or(double fallback) const {
    return given ? value : fallback;
  }

  double value = 0;
  bool given = false;
};

// An element value, which accepts any number that converts to T.
template <class T>
struct ElementOption {
  template <Scalar S>
  constexpr ElementOption(S number) : value(convert_scalar<component_t<T>>("value", number)) {}

  component_t<T> value;  // It fills every component of a Vec or a Mat.
};

template <class T>
T checked_eps(const char* operation, RealOption eps) {
  if (!(eps.value >= 0)) {
    fail<ValueError>(operation, ": eps is ", eps.value, ", and must be 0 or more");
  }
  return static_cast<T>(eps.value);
}

}  // namespace ndfuse::detail

namespace ndfuse {

/// One axis by name, where a function also takes it by position: `nd::sum(x, {.axis = 1})`.
struct AxisOptions {
  detail::Extent axis;
};

namespace detail {

// An integer, or `{.axis = 1}`. Braces deduce no type, so a parameter of this kind has AxisOptions
// as its default type.
template <class A>
concept AxisArgument = std::convertible_to<A, Extent> || std::same_as<A, AxisOptions>;

inline Extent given_axis(Extent axis) { return axis; }
inline Extent given_axis(const AxisOptions& options) { return options.axis; }

}  // namespace detail
}  // namespace ndfuse
