# The suite with two contenders, for scripts/bench-dispatch: ndfuse built for this machine, and built
# with ndfuse_dispatch.

add_executable(ndfuse_dispatch_benchmarks EXCLUDE_FROM_ALL ../main.cpp ../suite/contest.cpp
                                                           ../suite/workloads.cpp)
target_link_libraries(ndfuse_dispatch_benchmarks PRIVATE ndfuse::ndfuse ndfuse_warnings
                                                         benchmark::benchmark ${CMAKE_DL_LIBS})
target_compile_definitions(
  ndfuse_dispatch_benchmarks PRIVATE BENCH_PROCESSOR_TIME
                                     [[CONTENDERS="ndfuse_dispatched","ndfuse_native"]]
                                     CONTENDERS_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

foreach(contender ndfuse_dispatched ndfuse_native)
  add_library(${contender} MODULE EXCLUDE_FROM_ALL ../suite/ndfuse.cpp)
  target_link_libraries(${contender} PRIVATE ndfuse_contender_settings ndfuse::ndfuse)
  set_target_properties(${contender} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  add_dependencies(ndfuse_dispatch_benchmarks ${contender})
endforeach()
ndfuse_dispatch(ndfuse_dispatched)
target_compile_options(ndfuse_native PRIVATE -march=native)
