// The instantiations that most programs need. With NDFUSE_PRECOMPILED, every file declares them
// extern, and <ndfuse/implementation.hpp> compiles them. Any other is compiled where it is used.
#pragma once

#include <cstdint>
#include <span>

#include <ndfuse/array/assign.hpp>
#include <ndfuse/functors/reducers/lp_norm.hpp>
#include <ndfuse/functors/reducers/moments.hpp>
#include <ndfuse/functors/reducers/softmax.hpp>

// In each of these, `how` is `template` or `extern template`.
// NOLINTBEGIN(bugprone-macro-parentheses)

// Evaluating a formula into a new array, and into one that exists.
#define NDFUSE_STATEMENTS(how, T, D)                                                   \
  how NDArray<T, D, Cpu> allocate_array<T>(const char*, const D&, const Cpu&);         \
  how NDArray<T, D, Cpu> evaluate_formula<T>(ErasedFormula, const D&, const Cpu&);     \
  how void write_formula(const char*, const NDArray<T, D, Cpu>&, ErasedFormula,        \
                         std::span<const index_t>);                                    \
  how void write_update(const char*, const NDArray<T, D, Cpu>&, const Node&, Evaluate, \
                        std::span<const index_t>);

#define NDFUSE_STATEMENTS_OF_ANY_RANK(how, T) \
  NDFUSE_STATEMENTS(how, T, DDim)             \
  NDFUSE_STATEMENTS(how, T, Dim<1>)           \
  NDFUSE_STATEMENTS(how, T, Dim<2>)           \
  NDFUSE_STATEMENTS(how, T, Dim<3>)

#define NDFUSE_REDUCER(how, ...)                                 \
  how void reduce_rows<math::__VA_ARGS__>(const ReduceCall&);    \
  how void reduce_columns<math::__VA_ARGS__>(const ReduceCall&); \
  how void merge_states<math::__VA_ARGS__>(const MergeCall&);

#define NDFUSE_PLAIN_REDUCERS(how, T) \
  NDFUSE_REDUCER(how, Sum<T>)         \
  NDFUSE_REDUCER(how, Largest<T>)     \
  NDFUSE_REDUCER(how, Smallest<T>)

// One op on two arrays, and on an array and a number.
#define NDFUSE_ARITHMETIC(how, T, Op)                                                      \
  how void run_map<Apply<T, math::Op<T>, Load<T, false>, Load<T, false>>>(const MapCall&); \
  how void run_map<Apply<T, math::Op<T>, Load<T, false>, Splat<T>>>(const MapCall&);

#define NDFUSE_COPY_AND_FILL(how, T)                \
  how void run_map<Load<T, false>>(const MapCall&); \
  how void run_map<Splat<T>>(const MapCall&);

#define NDFUSE_FLOATING(how, T)         \
  NDFUSE_STATEMENTS_OF_ANY_RANK(how, T) \
  NDFUSE_PLAIN_REDUCERS(how, T)         \
  NDFUSE_REDUCER(how, Mean<T>)          \
  NDFUSE_COPY_AND_FILL(how, T)          \
  NDFUSE_ARITHMETIC(how, T, Add)        \
  NDFUSE_ARITHMETIC(how, T, Subtract)   \
  NDFUSE_ARITHMETIC(how, T, Multiply)   \
  NDFUSE_ARITHMETIC(how, T, Divide)     \
  how void run_map<Load<T, true>>(const MapCall&);

#define NDFUSE_COMMON_INSTANTIATIONS(how)                                                \
  how NodeRef numbers_node(const Handle<DDim>&, index_t, const Cpu&);                    \
  how NodeRef numbers_node(const Handle<Dim<1>>&, index_t, const Cpu&);                  \
  how NodeRef numbers_node(const Handle<Dim<2>>&, index_t, const Cpu&);                  \
  how NodeRef numbers_node(const Handle<Dim<3>>&, index_t, const Cpu&);                  \
  how NodeRef make_sized_node<0>(Node::Kind, const void*, NodeRef&);                     \
  how NodeRef make_sized_node<0>(Node::Kind, const void*, NodeRef&, NodeRef&);           \
  how NodeRef make_sized_node<0>(Node::Kind, const void*, NodeRef&, NodeRef&, NodeRef&); \
  how NodeRef make_sized_node<4>(Node::Kind, const void*);                               \
  how NodeRef make_sized_node<8>(Node::Kind, const void*);                               \
  how NodeRef make_sized_node<4>(Node::Kind, const void*, NodeRef&);                     \
  how NodeRef make_sized_node<8>(Node::Kind, const void*, NodeRef&);                     \
  how void copy_items<1>(const Strided&, const Strided&, index_t, index_t);              \
  how void copy_items<2>(const Strided&, const Strided&, index_t, index_t);              \
  how void copy_items<4>(const Strided&, const Strided&, index_t, index_t);              \
  how void copy_items<8>(const Strided&, const Strided&, index_t, index_t);              \
  how void copy_items<16>(const Strided&, const Strided&, index_t, index_t);             \
  NDFUSE_FLOATING(how, float)                                                            \
  NDFUSE_FLOATING(how, double)                                                           \
  NDFUSE_REDUCER(how, Standardize<float>)                                                \
  NDFUSE_REDUCER(how, Normalize<float>)                                                  \
  NDFUSE_REDUCER(how, ShiftedExp<float>)                                                 \
  NDFUSE_REDUCER(how, DivideBySum<float>)                                                \
  NDFUSE_STATEMENTS(how, std::int64_t, DDim)                                             \
  NDFUSE_STATEMENTS(how, std::int32_t, DDim)                                             \
  NDFUSE_STATEMENTS(how, bool, DDim)                                                     \
  NDFUSE_PLAIN_REDUCERS(how, std::int64_t)                                               \
  NDFUSE_COPY_AND_FILL(how, std::int64_t)                                                \
  NDFUSE_COPY_AND_FILL(how, std::uint8_t)

// NOLINTEND(bugprone-macro-parentheses)

#if defined(NDFUSE_PRECOMPILED)
namespace ndfuse::detail::inline NDFUSE_BUILD {
NDFUSE_COMMON_INSTANTIATIONS(extern template)
}
#endif
