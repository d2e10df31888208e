// Traits of compound elements, which hold more than one number: Vec, Mat and users' structs. The
// back ends see the components of such an element as extra trailing axes, so an array of shape (4)
// of Vec<float, 3> is, to them, an array of shape (4, 3) of float.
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

// The primary template describes a user's struct. The library only ever copies one, so its
// components are unsigned words that cover its bytes.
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

// The types that can be the elements of an array.
template <class T>
concept Storable = Element<T> || Compound<T>;

// The type of an element's components. A plain number counts as having one component, itself.
template <class T>
using component_t = typename Components<T>::type;

template <class T>
inline constexpr int component_rank = Components<T>::rank;

template <class T>
inline constexpr int component_count = Components<T>::rows * Components<T>::columns;

// `Form` with its component type replaced by T: Vec<float, 3> and bool give Vec<bool, 3>.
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
