# Tests of how ndfuse compiles and links with nvcc.

# Device code is not what these targets test, so they stop at PTX for one architecture.
set(CMAKE_CUDA_ARCHITECTURES 75-virtual)

# nvcc never sees xsimd, so its host arrays run on another batch type. These files reach every loop
# and every primitive of that type.
add_executable(ndfuse_nvcc_host_tests)
ndfuse_add_nvcc_sources(
  ndfuse_nvcc_host_tests ../../unit/ops/elementwise/elementwise_test.cpp
  ../../unit/ops/nn/normalization_test.cpp ../../unit/ops/reduce/reductions_test.cpp)
target_link_libraries(ndfuse_nvcc_host_tests PRIVATE ndfuse::precompiled_cuda ndfuse_test_support
                                                     Catch2::Catch2WithMain)
catch_discover_tests(ndfuse_nvcc_host_tests TEST_PREFIX "ops on the host, built by nvcc: "
                     DISCOVERY_MODE PRE_TEST PROPERTIES SKIP_RETURN_CODE 4)

add_test(
  NAME "build: nvcc's compile error for mixing_places"
  COMMAND
    ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CUDA_COMPILER}
    "-DFLAGS=-x;cu;-c;--expt-relaxed-constexpr" -DINCLUDES=${PROJECT_SOURCE_DIR}/include
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/../mistakes/mixing_places.cpp -P
    ${CMAKE_CURRENT_SOURCE_DIR}/../mistakes/expect_error.cmake)

add_test(
  NAME "build: nvcc refuses the kernels that call host functions, and no others"
  COMMAND
    ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CUDA_COMPILER} -DINCLUDES=${PROJECT_SOURCE_DIR}/include
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/host_calls.cu -P ${CMAKE_CURRENT_SOURCE_DIR}/host_calls.cmake)

# Without optimisation, a call that nvcc dropped shows as a call through a null pointer.
set(name "build: nvcc keeps std::complex and the standard algorithms in a kernel")
add_test(NAME ${name}
         COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 --expt-relaxed-constexpr -G --ptx -o -
                 -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/std_routines.cu)
set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "\\.entry [^\n]*every_operator"
                                        FAIL_REGULAR_EXPRESSION "callprototype")
add_test(NAME "build: their routines link from two files of relocatable device code"
         COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 --expt-relaxed-constexpr -rdc=true -dlink
                 -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/std_routines.cu
                 ${CMAKE_CURRENT_SOURCE_DIR}/std_routines.cu -o std_routines.o)

add_test(
  NAME "build: nvcc accepts the functions of a DArray"
  COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 --expt-relaxed-constexpr
          --Werror=all-warnings --ptx -fdevice-syntax-only -I${PROJECT_SOURCE_DIR}/include
          ${CMAKE_CURRENT_SOURCE_DIR}/darray_functions.cu)

add_test(
  NAME "build: an installed package with and without the cuda component"
  COMMAND
    ${CMAKE_COMMAND} -DNDFUSE_BUILD=${PROJECT_BINARY_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/consumer
    -DCXX=${CMAKE_CXX_COMPILER} -DNVCC=${CMAKE_CUDA_COMPILER}
    "-DXSIMD_INCLUDES=$<TARGET_PROPERTY:xsimd,INTERFACE_INCLUDE_DIRECTORIES>" -P
    ${CMAKE_CURRENT_SOURCE_DIR}/consumer/install_and_build.cmake)

add_subdirectory(mixed)

include(../../integration/manual/blocks.cmake)
ndfuse_add_manual(cuda)
