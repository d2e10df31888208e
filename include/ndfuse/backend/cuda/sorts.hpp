// The device's libraries for sorts and selections.
#pragma once

#include <ndfuse/backend/cuda/algorithms/select.hpp>
#include <ndfuse/backend/cuda/backend.hpp>
#include <ndfuse/plan/sort_plan.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <>
struct Library<SortPlan, Cuda> {
  template <class T>
  static void run(SortPlan& plan) {
    with_dense_rows<T, Cuda>(
        plan, [&](const SortTask<T>& task) { cuda_algorithms::sort_values(task, plan.place); });
  }
};

template <>
struct Library<ArgsortPlan, Cuda> {
  template <class T>
  static void run(ArgsortPlan& plan) {
    with_dense_rows<T, Cuda>(
        plan, [&](const SortTask<T>& task) { cuda_algorithms::sort_rows(task, plan.place); });
  }
};

template <>
struct Library<TopkPlan, Cuda> {
  template <class T>
  static void run(TopkPlan& plan) {
    with_dense_rows<T, Cuda>(
        plan, [&](const SortTask<T>& task) { cuda_algorithms::select_leading(task, plan.place); });
  }
};

template <>
struct Library<RankPlan, Cuda> {
  template <class T>
  static void run(RankPlan& plan) {
    cuda_algorithms::select_ranked(rank_task<T>(plan), plan.place);
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
