// The work items of users' kernels: a thread for each index, with the last axis along the threads.
#pragma once

#include <ndfuse/backend/cuda/kernels/arguments.hpp>
#include <ndfuse/core/children.hpp>
#include <ndfuse/plan/backend.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

template <class D>
class Unraveller {
 public:
  explicit Unraveller(const D& shape) : shape_(shape) {
    for (int axis = 1; axis < shape.rank(); ++axis) {
      dividers_[axis] = Divider(shape[axis]);
    }
  }

  [[nodiscard]] __device__ int rank() const { return shape_.rank(); }

  // Calls visit(axis, coordinate) for each axis of a row-major position.
  template <class Visit>
  __device__ void operator()(index_t position, Visit visit) const {
    for (int axis = shape_.rank() - 1; axis > 0; --axis) {
      const index_t outer = dividers_[axis].divide(position);
      visit(axis, position - outer * shape_[axis]);
      position = outer;
    }
    visit(0, position);
  }

 private:
  D shape_;
  Divider dividers_[to_size(D::static_rank == dynamic_rank ? max_rank : D::static_rank)] = {};
};

template <class D, class Function>
struct IndexItem {
  Unraveller<D> unravel;
  Function function;

  __device__ void operator()(index_t position) const {
    D index = zero_dim<D>(unravel.rank());
    unravel(position, [&](int axis, index_t coordinate) { index[axis] = coordinate; });
    function(index);
  }
};

template <class Function, class... Ts>
struct ElementItem {
  Unraveller<DDim> unravel;
  Children<LoopArray<Ts, Cuda>...> arrays;
  Function function;

  __device__ void operator()(index_t position) const {
    arrays.apply([&](const LoopArray<Ts, Cuda>&... all) { call(position, all..., all.data...); });
  }

 private:
  __device__ void call(index_t position, const LoopArray<Ts, Cuda>&... all, Ts*... elements) const {
    unravel(position, [&](int axis, index_t coordinate) {
      ((elements += coordinate * all.strides[axis]), ...);
    });
    function(*elements...);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
