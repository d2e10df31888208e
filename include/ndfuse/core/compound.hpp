// Elements that are more than one number: Vec, Mat and users' structs. The engines see each as
// trailing axes of its components.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

#include <ndfuse/core/dtype.hpp>
#include <ndfuse/core/error.hpp>

namespace ndfuse {

template <class T, int N>
class Vec;

template <class T, int Rows, int Columns>
class Mat;

namespace detail {

// A struct of the user's. Only its bytes are ever copied.
template <class T>
struct Components {
  using type = unsigned_t<smaller<std::size_t>(alignof(T), 8)>;
  static constexpr int rank = 1;
  static constexpr int rows = 1;
  static constexpr int columns = sizeof(T) / sizeof(type);
};

template <Scalar T>
struct Components<T> {
  using type = T;
  static constexpr int rank = 0;
  static constexpr int rows = 1;
  static constexpr int columns = 1;

  template <class Other>
  using with = Other;
};

template <class T, int N>
struct Components<Vec<T, N>> {
  using type = T;
  static constexpr int rank = 1;
  static constexpr int rows = 1;
  static constexpr int columns = N;

  template <class Other>
  using with = Vec<Other, N>;
};

template <class T, int Rows, int Columns>
struct Components<Mat<T, Rows, Columns>> {
  using type = T;
  static constexpr int rank = 2;
  static constexpr int rows = Rows;
  static constexpr int columns = Columns;

  template <class Other>
  using with = Mat<Other, Rows, Columns>;
};

template <class T>
inline constexpr bool is_vec = false;

template <class T, int N>
inline constexpr bool is_vec<Vec<T, N>> = true;

template <class T>
inline constexpr bool is_mat = false;

template <class T, int Rows, int Columns>
inline constexpr bool is_mat<Mat<T, Rows, Columns>> = true;

template <class T>
concept VecOrMat = is_vec<std::remove_cvref_t<T>> || is_mat<std::remove_cvref_t<T>>;

template <class T>
concept UserStruct = std::is_class_v<T> && !Scalar<T> && !VecOrMat<T> &&
                     std::is_trivially_copyable_v<T> && alignof(T) <= 64;

template <class T>
concept Compound = VecOrMat<T> || UserStruct<T>;

// What an array can hold.
template <class T>
concept Storable = Element<T> || Compound<T>;

// A number is its own one component.
template <class T>
using component_t = typename Components<T>::type;

template <class T>
inline constexpr int component_rank = Components<T>::rank;

template <class T>
inline constexpr int component_count = Components<T>::rows * Components<T>::columns;

// The number, Vec or Mat of the same form, with components of another type.
template <class Form, class T>
using with_components_t = typename Components<Form>::template with<T>;

template <class A, class B>
concept SameForm = std::same_as<with_components_t<A, component_t<B>>, B>;

template <class T>
std::string element_name() {
  if constexpr (UserStruct<T>) {
    return concatenate_text("struct of ", sizeof(T), " bytes");
  } else if constexpr (is_mat<T>) {
    return concatenate_text("Mat<", dtype_name<component_t<T>>(), ", ", T::rows(), ", ",
                            T::columns(), '>');
  } else if constexpr (is_vec<T>) {
    return concatenate_text("Vec<", dtype_name<component_t<T>>(), ", ", T::size(), '>');
  } else {
    return dtype_name<T>();
  }
}

}  // namespace detail
}  // namespace ndfuse
