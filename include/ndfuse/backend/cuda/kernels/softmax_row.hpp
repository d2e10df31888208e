// The evaluator of softmax, whose two row nodes become one on a device.
//
// A row too long to hold then takes one pass for its statistics, and not two. The blocks of a
// cluster meet once: each takes exponentials about the peak of its own chunk, and scales them by
// the softmax of that peak, since exp(x - peak) / sum = exp(x - own) * (exp(own - peak) / sum).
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
