// Writes to the elements of a selection, or adds to them.
#pragma once

#include <type_traits>

#include <ndfuse/ops/common/order.hpp>
#include <ndfuse/ops/index/offsets.hpp>
#include <ndfuse/ops/index/written_elements.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <Array A, Array B>
bool lie_apart(const A& a, const B& b) {
  return a.size() == 0 || b.size() == 0 || !operand_of(a).range.intersects(operand_of(b).range);
}

// The values as an array of T beside `array` and apart from it. One that is so already is shared.
template <class T, class P, class Values>
ConstArray<T, P> values_beside(const char* operation, const NDArray<T, DDim, P>& array,
                               const DDim& selected, const Values& values) {
  DDim shape;
  if constexpr (Expression<Values>) {
    common_place(operation, array.place(), values.place());
    require_broadcasts(operation, values.shape(), selected);
    // Values may have further leading axes, of extent 1.
    shape = slice_ddim(values.shape(), larger(values.rank() - selected.rank(), 0), values.rank());
  }
  if constexpr (Array<Values>) {
    if constexpr (std::same_as<value_of<Values>, T>) {
      if (values.place() == array.place() && lie_apart(array, values)) {
        return evaluate_for_reading(values).reshape(shape);
      }
    }
  }
  const auto copy = allocate_array<T>(operation, shape, array.place());
  assign_to(operation, copy, values);
  return copy;
}

// A sum of 16-bit values is rounded once, at its end. So on the host, the values for each element
// are brought together by a sort, and add up as floats.
template <Half T, std::same_as<Cpu> P>
void add_halves(const NDArray<T, DDim, P>& array, const Selection<P>& selection,
                const ConstArray<T, P>& values) {
  const index_t count = product(selection.shape);
  const NDArray<index_t, DDim, P> offsets =
      positions(selection.shape, selection.strides, P{}) +
      apply_call<index_t>("index", selection.scale, selection.indices);
  const auto order = sorting_order(offsets.reshape(DDim(count)), 0, false);
  const auto dense = allocate_array<T>("index", selection.shape, P{});
  dense.assign(values);
  const math::AddRuns<T> add{array.data(), dense.data(), offsets.data(), order.data(), count};
  Backend<P>::for_each(count, 1, add, P{});
}

// Hands a scatter to the back end. The indices and the values must not overlap the array.
template <bool Adds, class T, class P>
void scatter_apart(const NDArray<T, DDim, P>& array, const Selection<P>& selection,
                   const ConstArray<T, P>& values, const bool* cancelled = nullptr) {
  if (product(selection.shape) == 0) {
    return;
  }
  if constexpr (Adds && Half<T> && std::same_as<P, Cpu>) {
    add_halves(array, selection, values);
  } else {
    Selection<P> here = selection;
    here.indices = selection.indices.to(array.place());
    const LayoutFacts facts = facts_of(array.shape(), array.strides().data());
    const ScatterTarget target{facts.lowest_offset, facts.highest_offset,
                               may_overlap_itself(operand_of(array)), selection.indices_differ,
                               cancelled};
    Backend<P>::template scatter<Adds, T>(lanes_in(array), lanes_in(values),
                                          here.with_values(layout_of(values)), target,
                                          array.place());
  }
}

// vector[positions] += values, or =, for dense vectors that lie apart and positions in range.
template <bool Adds, class T, class P>
void scatter_to_vector(const NDArray<T, DDim, P>& vector, const ConstArray<index_t, P>& positions,
                       const ConstArray<T, P>& values, bool positions_differ) {
  scatter_apart<Adds, T, P>(
      vector, {positions.shape(), DDim(0), positions, {0, 1}, positions_differ}, values);
}

template <bool Adds, class T, class D, class P, class Values>
void scatter(const char* operation, const NDArray<T, D, P>& array, const Selection<P>& selection,
             const Values& values) {
  require_writable<T>();
  if constexpr (Compound<T>) {
    static_assert(!Adds || !UserStruct<T>, "ndfuse: struct elements have no arithmetic");
    check_destination(operation, array);
    const auto copies =
        allocate_array<std::remove_const_t<T>>(operation, selection.shape, array.place());
    assign_to(operation, copies, values);
    scatter<Adds>(operation, to_components(array), selection.template of_components<T>(),
                  to_components(copies));
  } else {
    if (!lie_apart(array, selection.indices)) {
      Selection<P> apart = selection;
      apart.indices = selection.indices.clone();
      scatter<Adds>(operation, array, apart, values);
      return;
    }
    // A launch of a CUDA graph cannot throw at a bad index, so it cancels the scatters after one.
    const bool* cancelled = nullptr;
    if constexpr (std::same_as<P, Cuda>) {
      cancelled = Backend<P>::Replay::failure_flag(array.place());
    }
    const auto write = [&](const Region& /*all*/) {
      scatter_apart<Adds, T, P>(array, selection,
                                values_beside<T, P>(operation, array, selection.shape, values),
                                cancelled);
    };
    write_array(operation, array, write,
                [&](const Region& whole) { announce_selection(whole, selection); });
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
