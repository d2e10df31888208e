// Writes to the elements of a selection, or adds to them.
#pragma once

#include <type_traits>

#include <ndfuse/ops/common/order.hpp>
#include <ndfuse/ops/index/offsets.hpp>
#include <ndfuse/ops/index/written_elements.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// On the host. The offsets and the values are dense, and neither overlaps the array. There may be
// one value for all.
template <bool Adds, class T, std::same_as<Cpu> P>
void scatter_dense(T* elements, const ConstArray<index_t, P>& offsets,
                   const ConstArray<T, P>& values) {
  const index_t count = offsets.size();
  math::Scatter<T, Adds> scatter{reinterpret_cast<lane_t<T>*>(elements),
                                 lanes_in(values),
                                 index_t{values.size() > 1},
                                 offsets.data(),
                                 nullptr,
                                 count};
  // Sorting lets 16-bit values add up as floats.
  if constexpr (!(Adds && Half<T>)) {
    Backend<P>::for_each(1, count, scatter, offsets.place());
  } else {
    const auto order = sorting_order(offsets.reshape(DDim(count)), 0, false);
    scatter.order = order.data();
    Backend<P>::for_each(count, 1, scatter, offsets.place());
  }
}

// The dense copies of a selection's offsets and values.
template <class T, class P, class Values>
class ScatterBuffers {
 public:
  ScatterBuffers(const char* operation, const DDim& shape, const P& place)
      : operation_(operation),
        offsets_(allocate_array<index_t>(operation, shape, place)),
        values_(allocate_array<T>(operation, Scalar<Values> ? DDim{} : shape, place)) {}

  // The offsets count from `elements`. The selection may be shorter along the first axis.
  template <bool Adds>
  void scatter(T* elements, const Selection<P>& selection, const Values& values) const {
    const auto fitted = [&](const auto& buffer) {
      return buffer.rank() == 0 ? buffer : narrow_view(buffer, 0, 0, selection.shape[0]);
    };
    assign_to(operation_, fitted(values_), values);
    fitted(offsets_).assign(selection.offsets(offsets_.place()));
    scatter_dense<Adds, T, P>(elements, fitted(offsets_), fitted(values_));
  }

 private:
  const char* operation_;
  NDArray<index_t, DDim, P> offsets_;
  NDArray<T, DDim, P> values_;
};

template <Array A, Array B>
bool lie_apart(const A& a, const B& b) {
  return a.size() == 0 || b.size() == 0 ||
         !address_range(operand_of(a)).intersects(address_range(operand_of(b)));
}

// Goes along the first axis of the selection in slabs, whose copies stay in the cache. Returns
// false, with nothing written, if there would be one slab or it could change what the next reads.
template <bool Adds, class T, class D, class Values>
bool scatter_by_slabs(const char* operation, const NDArray<T, D, Cpu>& array,
                      const Selection<Cpu>& selection, const Values& values) {
  constexpr index_t slab_size = index_t{1} << 14;
  const DDim& shape = selection.shape;
  if (product(shape) <= slab_size) {
    return false;
  }
  if constexpr (Array<Values>) {
    if (!broadcasts_to(values.shape(), shape) || !lie_apart(array, values)) {
      return false;
    }
  }
  const index_t step = divide_up(slab_size, product(shape) / shape[0]);
  Selection<Cpu> slab = selection;
  slab.shape[0] = step;
  // All slabs share them, so memory cannot run out once one is written.
  const ScatterBuffers<T, Cpu, Values> buffers(operation, slab.shape, Cpu{});
  for (index_t start = 0; start < shape[0]; start += step) {
    slab.shape[0] = smaller(step, shape[0] - start);
    const auto part = [&](const auto& whole) {
      // Values may have further leading axes, of extent 1.
      const int axis = whole.rank() - shape.rank();
      const bool spans = axis >= 0 && whole.shape(axis) > 1;
      return spans ? narrow_view(whole, axis, start, slab.shape[0]) : whole;
    };
    slab.indices = part(selection.indices);
    T* const elements = array.data() + start * selection.strides[0];
    if constexpr (Array<Values>) {
      buffers.template scatter<Adds>(elements, slab, part(values));
    } else {
      buffers.template scatter<Adds>(elements, slab, values);
    }
  }
  return true;
}

// The values as an array of T beside `array` and apart from it. One that is so already is shared.
template <class T, class P, class Values>
ConstArray<T, P> values_beside(const char* operation, const NDArray<T, DDim, P>& array,
                               const DDim& selected, const Values& values) {
  DDim shape;
  if constexpr (Expression<Values>) {
    common_place(operation, array.place(), values.place());
    if (!broadcasts_to(values.shape(), selected)) {
      fail<ShapeError>(operation, ": shape ", values.shape(), " does not broadcast to ", selected);
    }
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

// A device's back end reads the indices and the values where they lie, apart from the array.
template <bool Adds, class T, class P>
void scatter_on_device(const NDArray<T, DDim, P>& array, Selection<P> selection,
                       const ConstArray<T, P>& values) {
  if (product(selection.shape) == 0) {
    return;
  }
  selection.indices = selection.indices.to(array.place());
  ScatterTarget target{0, 0, may_overlap_itself(operand_of(array)), selection.indices_differ};
  for (int axis = 0; axis < array.rank(); ++axis) {
    const index_t reach = (array.shape(axis) - 1) * array.strides()[axis];
    (reach < 0 ? target.lowest_offset : target.highest_offset) += reach;
  }
  Backend<P>::template scatter<Adds, T>(lanes_in(array), lanes_in(values),
                                        selection.with_values(layout_of(values)), target,
                                        array.place());
}

// vector[positions] += values, or =, for dense vectors that lie apart and positions in range.
template <bool Adds, class T, class P>
void scatter_to_vector(const NDArray<T, DDim, P>& vector, const ConstArray<index_t, P>& positions,
                       const ConstArray<T, P>& values, bool positions_differ) {
  if constexpr (std::same_as<P, Cpu>) {
    scatter_dense<Adds, T, P>(vector.data(), positions, values);
  } else {
    scatter_on_device<Adds, T, P>(
        vector, {positions.shape(), DDim(0), positions, {0, 1}, positions_differ}, values);
  }
}

// For indices that lie apart from the array.
template <bool Adds, class T, class D, class P, class Values>
void scatter_numbers(const char* operation, const NDArray<T, D, P>& array,
                     const Selection<P>& selection, const Values& values) {
  if constexpr (!std::same_as<P, Cpu>) {
    scatter_on_device<Adds, T, P>(array, selection,
                                  values_beside<T, P>(operation, array, selection.shape, values));
  } else {
    // A sum of 16-bit values is rounded once, at its end.
    if constexpr (!(Adds && Half<T>) && (Array<Values> || Scalar<Values>)) {
      if (scatter_by_slabs<Adds>(operation, array, selection, values)) {
        return;
      }
    }
    ScatterBuffers<T, P, Values>(operation, selection.shape, array.place())
        .template scatter<Adds>(array.data(), selection, values);
  }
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
    write_array(
        operation, array,
        [&](const Region& /*all*/) { scatter_numbers<Adds>(operation, array, selection, values); },
        [&](const Region& all) { announce_selection(all, selection); });
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
