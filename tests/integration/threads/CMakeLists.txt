# The tests that use threads, under ThreadSanitizer. scripts/check/threads builds and runs them.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

add_library(ndfuse_thread_sanitizer INTERFACE)
target_compile_options(ndfuse_thread_sanitizer INTERFACE -fsanitize=thread -O1 -gline-tables-only)
target_link_options(ndfuse_thread_sanitizer INTERFACE -fsanitize=thread)

# The tests that count or refuse allocations are left out, since they would meet Archer's too.
add_executable(ndfuse_thread_tests EXCLUDE_FROM_ALL)
file(GLOB support ../../support/*.cpp)
ndfuse_add_units(ndfuse_thread_tests .cpp ${support})
ndfuse_add_units(ndfuse_thread_tests .cpp ../../unit/backend/cpu/block_cache_test.cpp
                 ../../unit/backend/cpu/determinism_test.cpp)
ndfuse_add_units(ndfuse_thread_tests .cpp ../../unit/backend/cpu/user_kernels_test.cpp
                 ../../unit/io/npz/npz_test.cpp)
ndfuse_add_units(ndfuse_thread_tests .cpp ../../unit/ops/custom/user_kernels_test.cpp
                 ../../unit/expr/lifetimes_test.cpp)
target_link_libraries(ndfuse_thread_tests PRIVATE ndfuse_test_settings ndfuse::npz
                                                  ndfuse_thread_sanitizer Catch2::Catch2WithMain)

add_executable(ndfuse_race EXCLUDE_FROM_ALL race.cpp)
target_link_libraries(ndfuse_race PRIVATE ndfuse::ndfuse ndfuse_warnings ndfuse_thread_sanitizer)
