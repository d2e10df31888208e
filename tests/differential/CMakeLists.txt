# Every function, behind a C interface that the Python tests here load. They need NumPy and PyTorch,
# so scripts/check/differential builds and runs them.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)

function(ndfuse_add_differential_library name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ndfuse::ndfuse ndfuse_warnings
                                        $<TARGET_NAME_IF_EXISTS:ndfuse::fft>
                                        $<TARGET_NAME_IF_EXISTS:ndfuse::linalg>)
  set_target_properties(${name} PROPERTIES PREFIX "" VISIBILITY_INLINES_HIDDEN ON)
endfunction()

if(NDFUSE_TEST_CPU)
  ndfuse_add_differential_library(ndfuse_differential EXCLUDE_FROM_ALL)
  ndfuse_add_units(ndfuse_differential .cpp ${sources})
  target_compile_options(ndfuse_differential PRIVATE -O1)
  target_link_libraries(ndfuse_differential PRIVATE ndfuse::precompiled)
endif()

if(NDFUSE_TEST_EMULATOR)
  ndfuse_add_differential_library(ndfuse_emulated_differential EXCLUDE_FROM_ALL)
  ndfuse_add_units(ndfuse_emulated_differential .cpp ${sources})
  target_link_libraries(ndfuse_emulated_differential PRIVATE ndfuse_emulated)
endif()

# This one shows that nvcc compiles every function, and scripts/gpu-check runs it on a device.
option(NDFUSE_TEST_EVERY_CUDA_FUNCTION "Compile every function with nvcc" ON)
if(NDFUSE_BUILD_CUDA AND NDFUSE_TEST_EVERY_CUDA_FUNCTION)
  ndfuse_add_differential_library(ndfuse_device_differential)
  ndfuse_add_nvcc_sources(ndfuse_device_differential ${sources})
  target_compile_definitions(ndfuse_device_differential PRIVATE NDFUSE_TEST_CUDA)
endif()
