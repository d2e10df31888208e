// The files of this folder are the record of the API: each public name, in the forms that users
// write, with the type that it gives. Add to them freely. A line that stops compiling is a broken
// promise, so none is changed or removed. scripts/check/api finds the names that are missing.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace record {

using nd::index_t;

inline constexpr int any_rank = nd::dynamic_rank;

template <class T, int Rank>
struct ArrayOf : std::type_identity<nd::NDArray<T, nd::Dim<Rank>>> {};

template <class T>
struct ArrayOf<T, any_rank> : std::type_identity<nd::NDArray<T>> {};

template <class T, int Rank>
using Array = typename ArrayOf<T, Rank>::type;

template <class E, class T, int Rank>
concept Lazy = nd::Expression<E> && !nd::Array<E> && std::same_as<typename E::value_type, T> &&
               E::static_rank == Rank;

// Operands. They are only ever named, and never defined.
extern Array<float, 2> x;
extern Array<float, 1> v;
extern Array<float, any_rank> dynamic;
extern Array<int, 2> n;
extern Array<index_t, 1> i;
extern Array<bool, 2> mask;

}  // namespace record

#define GIVES(call, ...) static_assert(std::same_as<decltype(call), __VA_ARGS__>)
#define GIVES_LAZY(call, ...) static_assert(record::Lazy<decltype(call), __VA_ARGS__>)
