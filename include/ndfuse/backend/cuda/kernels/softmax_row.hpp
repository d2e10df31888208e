// The evaluator of softmax, whose two row nodes become one on a device.
//
// So a row that is too long for the registers needs one pass for its statistics, and not two, and
// the blocks of a cluster meet only once. Each block subtracts the peak of its own chunk before it
// takes exponentials, and corrects for that afterwards with one factor:
//
//   exp(x - peak) / sum = exp(x - own) * (exp(own - peak) / sum)
#pragma once

#include <ndfuse/backend/cuda/kernels/reduction_evaluators.hpp>
#include <ndfuse/functors/reducers/softmax.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine {

template <class Element, class Input>
struct SoftmaxRow {
  using Reducer = math::Softmax<Element>;
  static constexpr Traits traits = MapRow<Reducer, Input>::traits;

  template <class Walk>
  class Fused : public FetchesNothing {
   public:
    using T = Element;

    __device__ __forceinline__ explicit Fused(Context<Walk>& context)
        : reducer_(context.take(1).template parameter<Reducer>()),
          terms_(hold<Input, true>(context)) {
      const Walk& walk = context.walk;
      const T own = accumulate_chunk(math::ShiftedExp<T>{}, terms_, walk)[0];
      walk.template for_steps<Walk::steps>(0, [&](int step) {
        auto& values = terms_.steps[step];
        values = generate<Walk::width>([&](int index) {
          return typename Reducer::Term{}(values[index], Reducer::shift(own));
        });
      });
      const auto state =
          Reducer::state_from(own, accumulate_chunk(math::Sum<T>{}, terms_, walk)[0]);
      const auto results =
          reducer_.finish(whole_row(reducer_, state, walk), walk.geometry().columns);
      scale_ = typename Reducer::Apply{}(own, results[0], results[1]);
    }

    template <bool Uniform>
    [[nodiscard]] __device__ __forceinline__ auto at(const Walk& /*walk*/, int step) const {
      return generate<Walk::width>([&](int index) { return terms_.steps[step][index] * scale_; });
    }

   private:
    Reducer reducer_;
    Held<T, Walk> terms_;
    T scale_;
  };

  template <class Walk, bool Fuses>
  using On = std::conditional_t<Fuses, Fused<Walk>,
                                typename MapRow<Reducer, Input>::template Stored<Walk>>;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_engine
