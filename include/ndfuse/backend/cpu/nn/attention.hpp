// The host's library for attention, which picks a kernel and shares the queries among threads.
#pragma once

#include <ndfuse/backend/cpu/nn/panel_attention.hpp>
#include <ndfuse/backend/cpu/nn/vector_attention.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <>
struct Library<AttentionPlan, Cpu> {
  template <class T>
  static void run(const AttentionPlan& plan) {
    if (VectorAttention<T>::takes(plan)) {
      share<T, VectorAttention<T>>(plan);
    } else {
      share<T, PanelAttention<T>>(plan);
    }
  }

 private:
  template <class T, class Kernel>
  static void share(const AttentionPlan& plan) {
    const index_t blocks = divide_up(plan.queries, Kernel::most_queries);
    const MatrixLoops loops{
        {plan.queries, {}}, {plan.keys, {}}, {plan.features + plan.outputs, {}}};
    const auto work = [&](index_t begin, index_t end) {
      const Buffer scratch = allocate_host(Kernel::scratch_size(plan) * size_of<T>);
      for (index_t item = begin; item < end; ++item) {
        // Later queries see more keys under a causal mask, so blocks are taken from both ends.
        const index_t turn = item % blocks;
        const index_t block = turn % 2 == 0 ? turn / 2 : blocks - 1 - turn / 2;
        Kernel(plan, item / blocks, block * Kernel::most_queries,
               reinterpret_cast<T*>(scratch.data))
            .run();
      }
    };
    parallel_for(plan.stack.count * blocks, threads_for_product(loops, plan.stack.count), work);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
