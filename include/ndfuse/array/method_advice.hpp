// The methods of NumPy's and PyTorch's arrays that ndfuse spells otherwise. Naming one is a compile
// error that gives the right spelling.
//
// They are declared as variables, so that the advice is the first error whatever follows the name:
// braces, template arguments or nothing. They are bases that no template parameter changes, so they
// cost nothing for each type of formula.
#pragma once

#include <type_traits>

#include <ndfuse/core/attributes.hpp>

#if defined(NDFUSE_HAS_UNAVAILABLE)
#define NDFUSE_NO_METHOD(name, advice) static const int name NDFUSE_REFUSED(advice);
#else
#define NDFUSE_NO_METHOD(name, advice)
#endif
#define NDFUSE_IS_A_FUNCTION(name) NDFUSE_NO_METHOD(name, "this is a function: nd::" #name "(a)")

namespace ndfuse::detail {
namespace sealed {

// NOLINTBEGIN(readability-identifier-naming): these are other libraries' names.
struct MethodAdvice {
  NDFUSE_NO_METHOD(T, "write a.transpose()")
  NDFUSE_NO_METHOD(t, "write a.transpose()")
  NDFUSE_NO_METHOD(mT, "write nd::matrix_transpose(a)")
  NDFUSE_NO_METHOD(swapaxes, "write a.transpose(i, j)")
  NDFUSE_NO_METHOD(expand, "write a.broadcast_to({2, 3})")
  NDFUSE_NO_METHOD(ndim, "write a.rank()")
  NDFUSE_NO_METHOD(dim, "write a.rank()")
  NDFUSE_NO_METHOD(numel, "write a.size()")
  NDFUSE_NO_METHOD(sizes, "write a.shape()")
  NDFUSE_NO_METHOD(dtype, "it is the value_type; as a value, nd::dtype_of<float>")
  NDFUSE_NO_METHOD(rows, "their number is a.shape(0), and a range over them is nd::rows(a)")
  NDFUSE_NO_METHOD(cols, "their number is a.shape(1), and a range over them is nd::rows(a, 1)")
  NDFUSE_NO_METHOD(row, "write a.slice(i)")
  NDFUSE_NO_METHOD(col, "write a.slice(nd::all, j)")
  NDFUSE_NO_METHOD(copy, "write a.clone(), or nd::eval(a) for a formula")
  NDFUSE_NO_METHOD(astype, "write nd::astype<float>(a), or the lazy nd::cast<float>(a)")
  NDFUSE_NO_METHOD(cpu, "write a.to(nd::Cpu{})")
  NDFUSE_NO_METHOD(cuda, "write a.to(nd::Cuda{})")
  NDFUSE_NO_METHOD(tolist, "write std::vector(a.begin(), a.end())")
  NDFUSE_NO_METHOD(dot, "write nd::matmul(a, b)")
  NDFUSE_NO_METHOD(std, "write nd::stddev(a)")
  NDFUSE_NO_METHOD(cumsum, "write nd::cumulative_sum(a, axis)")
  NDFUSE_NO_METHOD(clamp, "write nd::clip(a, low, high)")
  NDFUSE_IS_A_FUNCTION(abs)
  NDFUSE_IS_A_FUNCTION(all)
  NDFUSE_IS_A_FUNCTION(any)
  NDFUSE_IS_A_FUNCTION(argmax)
  NDFUSE_IS_A_FUNCTION(argmin)
  NDFUSE_IS_A_FUNCTION(argsort)
  NDFUSE_IS_A_FUNCTION(clip)
  NDFUSE_IS_A_FUNCTION(conj)
  NDFUSE_IS_A_FUNCTION(diagonal)
  NDFUSE_IS_A_FUNCTION(eval)
  NDFUSE_IS_A_FUNCTION(imag)
  NDFUSE_IS_A_FUNCTION(matmul)
  NDFUSE_IS_A_FUNCTION(max)
  NDFUSE_IS_A_FUNCTION(mean)
  NDFUSE_IS_A_FUNCTION(min)
  NDFUSE_IS_A_FUNCTION(nonzero)
  NDFUSE_IS_A_FUNCTION(norm)
  NDFUSE_IS_A_FUNCTION(prod)
  NDFUSE_IS_A_FUNCTION(ravel)
  NDFUSE_IS_A_FUNCTION(real)
  NDFUSE_IS_A_FUNCTION(repeat)
  NDFUSE_IS_A_FUNCTION(round)
  NDFUSE_IS_A_FUNCTION(softmax)
  NDFUSE_IS_A_FUNCTION(sort)
  NDFUSE_IS_A_FUNCTION(sum)
  NDFUSE_IS_A_FUNCTION(trace)
  NDFUSE_IS_A_FUNCTION(var)
};

// What an array has and a formula has not.
struct FormulaMethodAdvice : MethodAdvice {
  NDFUSE_NO_METHOD(at, "a formula has no elements; make it an array with nd::eval first")
  NDFUSE_NO_METHOD(span, "a formula has no elements; make it an array with nd::eval first")
  NDFUSE_NO_METHOD(clone, "nd::eval makes a new array from a formula")
  NDFUSE_NO_METHOD(contiguous, "nd::eval makes a new array from a formula")

  // Generic code asks whether these can be called, and only deleting them tells it so quietly.
  void begin() const = delete;  // A formula has no elements; loop over nd::eval of it.
  void end() const = delete;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace sealed

// MethodAdvice as a dependent base, whose member T does not hide a template parameter.
template <class D>
using method_advice_t = std::conditional_t<std::is_void_v<D>, void, sealed::MethodAdvice>;

}  // namespace ndfuse::detail

#undef NDFUSE_NO_METHOD
#undef NDFUSE_IS_A_FUNCTION
