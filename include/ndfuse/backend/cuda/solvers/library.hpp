// A device's library for solvers and decompositions: a thread for each tiny matrix, and cuSOLVER
// and cuBLAS for the others. Every call waits for the device, to learn whether a matrix had a
// fault.
#pragma once

#include <vector>

#include <ndfuse/backend/cuda/runtime/stream_order.hpp>
#include <ndfuse/backend/cuda/solvers/cusolver.hpp>
#include <ndfuse/backend/cuda/solvers/elements.hpp>
#include <ndfuse/plan/solvers/lane_steps.hpp>
#include <ndfuse/plan/solvers/library_limits.hpp>
#include <ndfuse/plan/solvers/library_steps.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {
namespace cuda_solvers {

template <class T, class Plan>
struct TinyProblem {
  Plan plan;
  FaultRecord faults;

  __device__ void operator()(index_t problem) const {
    LaneGroup<T, math::tiny::real_of<T>> group(plan, problem);
    math::tiny::run_on_lanes(plan, group);
    if (group.has_fault()) {
      faults.add(problem, group.fault_of(0));
    }
  }
};

// The session of plan/solvers/library_steps.hpp.
template <class T>
class DeviceSession {
 public:
  using Lane = T;

  DeviceSession(const MatrixProblems& problems, const FaultWatch& faults)
      : routines(group_size(problems), problems.places[0]),
        problems_(problems),
        faults_(faults),
        place_(problems.places[0]) {}

  Routines<T> routines;

  bool next_group() {
    first_ += routines.count;
    routines.count = smaller(group_size(problems_), problems_.stack.count - first_);
    return routines.count != 0;
  }

  [[nodiscard]] index_t first() const { return first_; }
  [[nodiscard]] static bool repeats_a() { return false; }

  template <class U>
  DenseMatrices<U> allocate(index_t rows, index_t columns) {
    const index_t bytes = group_size(problems_) * rows * columns * size_of<U>;
    std::byte* const data =
        buffers_.emplace_back(cuda_runtime::allocate_device(bytes, place_)).data;
    return DenseMatrices<U>::packed(reinterpret_cast<U*>(data), rows, columns);
  }

  // It waits for the verdict, since the library may never return from a matrix that is not finite.
  void load(const DenseMatrices<T>& to, const StridedMatrices& from,
            MatrixPart part = MatrixPart::whole) const {
    for_each(to.rows, to.columns,
             LoadElement<T>{problems_, first_, to, from, part, faults_.record()});
    faults_.check();
  }

  void store(const StridedMatrices& to, const DenseMatrices<T>& from,
             MatrixPart part = MatrixPart::whole) const {
    for_each(from.rows, from.columns, StoreElement<T>{first_, to, from, part});
  }

  template <class Step>
  void for_each(index_t rows, index_t columns, const Step& step) const {
    launch_elements(routines.count, rows, columns, step, place_);
  }

  template <class Test>
  [[nodiscard]] bool all(const Test& test) const {
    const cuda_algorithms::Scratch<unsigned long long> has_failed(1, place_);
    cuda_algorithms::clear(has_failed.data(), 1, place_);
    cuda_engine::launch_for_each(routines.count, RecordFailure<Test>{test, has_failed.data()},
                                 place_);
    return cuda_algorithms::read_back(has_failed.data(), place_) == 0;
  }

  void require(const int* statuses, MatrixFault fault) const {
    cuda_engine::launch_for_each(routines.count,
                                 RecordStatus{statuses, first_, fault, faults_.record()}, place_);
    faults_.check();
  }

 private:
  // As many problems as have 2^24 elements between them, which bounds the scratch memory.
  static index_t group_size(const MatrixProblems& problems) {
    const index_t elements =
        larger(problems.a.rows, problems.a.columns) *
        (smaller(problems.a.rows, problems.a.columns) + problems.b.columns + 1);
    const index_t fitting = (index_t{1} << 24) / larger<index_t>(elements, 512);
    return smaller(larger<index_t>(fitting, 1), problems.stack.count);
  }

  const MatrixProblems& problems_;
  const FaultWatch& faults_;
  Cuda place_;
  index_t first_ = 0;
  std::vector<Buffer> buffers_;
};

}  // namespace cuda_solvers

template <SolverPlan Plan>
struct Library<Plan, Cuda> {
  template <class T>
  static void run(Plan& plan) {
    const Cuda& place = plan.places[0];
    cuda_runtime::require_running(place);
    cuda_engine::run_in_order(place, plan.places, [&] {
      const cuda_solvers::FaultWatch faults(plan);
      if constexpr (math::tiny::HasLaneSteps<Plan>) {
        if (math::tiny::runs_on_lanes(plan)) {
          cuda_engine::launch_for_each(
              plan.stack.count, cuda_solvers::TinyProblem<lane_t<T>, Plan>{plan, faults.record()},
              place);
          faults.check();
          return;
        }
      }
      require_library_sizes<T>(plan);
      cuda_solvers::DeviceSession<lane_t<T>> session(plan, faults);
      dense_steps::run_steps(plan, session);
      // The session gives up cuSOLVER's handle, which another stream must not share meanwhile.
      cuda_runtime::wait_on_host(place);
    });
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
