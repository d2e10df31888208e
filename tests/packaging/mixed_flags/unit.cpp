// Built twice for a program, so that both files instantiate the very same templates.
#include <string>

#include <ndfuse/ndfuse.hpp>

#include "unit.hpp"

namespace nd = ndfuse;

namespace mixed {
namespace {

Array by_eval(const Array& x) { return nd::eval(nd::layer_norm(x + x)); }

Array by_conversion(const Array& x) { return nd::layer_norm(x + x); }

Array by_assign(const Array& x) {
  Array y = nd::empty_like(x);
  y.assign(x + x.transpose());
  return y;
}

Array by_compound_assignment(const Array& x) {
  Array y = x.clone();
  y += x;
  return y;
}

Array by_view_of_expression(const Array& x) { return nd::eval((x + x).reshape({-1})); }

Array by_axis_reduction(const Array& x) { return nd::eval(nd::sum(x, 0)); }

Array by_full_reduction(const Array& x) { return nd::full<float>({1}, nd::sum(x)); }

Array by_transposing_copy(const Array& x) { return x.transpose().reshape({-1}); }

Unit this_unit() {
  return {.operations = {{"eval", by_eval},
                         {"conversion to an array", by_conversion},
                         {"assign", by_assign},
                         {"+=", by_compound_assignment},
                         {"a view of an expression", by_view_of_expression},
                         {"a reduction over an axis", by_axis_reduction},
                         {"a reduction to a number", by_full_reduction},
                         {"a transposing copy", by_transposing_copy}},
          .explain = [](const Array& x) { return nd::explain(nd::layer_norm(x + x)); }};
}

}  // namespace

#if defined(UNIT)
Unit UNIT() { return this_unit(); }
#elif defined(__AVX2__)
Unit avx2_unit() { return this_unit(); }
#else
Unit sse2_unit() { return this_unit(); }
#endif

}  // namespace mixed
