# What scripts/bench-small runs. It is built at -O2, as most programs are.

add_library(ndfuse_small_xtensor SHARED EXCLUDE_FROM_ALL xtensor.cpp)
target_include_directories(ndfuse_small_xtensor SYSTEM
                           PRIVATE ${PROJECT_SOURCE_DIR}/.deps/xtensor/include)
target_compile_definitions(ndfuse_small_xtensor PRIVATE XTENSOR_USE_XSIMD)
target_compile_options(ndfuse_small_xtensor PUBLIC -O2)
target_link_libraries(ndfuse_small_xtensor PRIVATE ndfuse_contender_settings)
set_target_properties(ndfuse_small_xtensor PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_executable(ndfuse_small_calls EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(ndfuse_small_calls PRIVATE ${library} ndfuse_small_xtensor ndfuse_warnings
                                                 benchmark::benchmark)
