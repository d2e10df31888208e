// New arrays: copies, joins, repeats, sequences and random draws.
#include "calls.hpp"

namespace beside_numpy {
namespace {

using Double = Types<double>;

CALL(copy, Widths, x.clone())
CALL(concatenate, Widths, nd::concatenate({x, y}, n))
CALL(stack, Widths, nd::stack({x, y}, n))
CALL(pad, Widths, nd::pad(x, n))
CALL(pad_reflect, Widths, nd::pad(x, n, {.mode = nd::PadMode::reflect}))
CALL(repeat, Widths, nd::repeat(x, 2, n))
CALL(repeat_counts, Widths, nd::repeat(x, i, n))
CALL(tile, Widths, nd::tile(x, {2, 2}))
CALL(roll, Widths, nd::roll(x, 5, n))
UNARY(tril, Widths)

CALL(zeros, Double, nd::zeros<T>(n))
CALL(ones, Widths, nd::ones<T>(n))
CALL(arange, Double, nd::arange(n))
CALL(linspace, Double, nd::linspace(0, 1, n))

CALL(uniform, Reals, nd::Generator(1).uniform<T>(n))
CALL(normal, Reals, nd::Generator(1).normal<T>(n))
CALL(integers, Integers, nd::Generator(1).integers<T>(n, 0, 100))
CALL(permutation, Double, nd::Generator(1).permutation(n))

}  // namespace
}  // namespace beside_numpy
