# The programs that nvcc builds to run on a device. Without one they report themselves skipped.

add_executable(ndfuse_with_device)
ndfuse_add_nvcc_sources(ndfuse_with_device with_device.cpp)

# Adds a test that runs the rest of its arguments as a command, if there is a device.
function(ndfuse_add_device_test name)
  add_test(NAME ${name} COMMAND ndfuse_with_device ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# One CTest test for all the cases, since each process takes a while to open the device.
list(FILTER cuda_tests EXCLUDE REGEX "/emulated_[^/]*$")
add_executable(ndfuse_device_tests main.cpp)
ndfuse_add_nvcc_sources(ndfuse_device_tests ${operator_tests})
ndfuse_add_nvcc_sources(ndfuse_device_tests ${cuda_tests})
target_link_libraries(ndfuse_device_tests PRIVATE ndfuse::precompiled_cuda ndfuse_test_support)
target_compile_definitions(ndfuse_device_tests PRIVATE NDFUSE_TEST_CUDA)
target_include_directories(ndfuse_device_tests SYSTEM
                           PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
add_test(NAME "on a device: ops and cuda" COMMAND ndfuse_device_tests)
set_tests_properties("on a device: ops and cuda" PROPERTIES SKIP_RETURN_CODE 77)

if(TARGET ndfuse_cuda_demo)
  ndfuse_add_device_test("on a device: the demo" $<TARGET_FILE:ndfuse_cuda_demo>)
endif()

if(TARGET ndfuse_cuda_heat)
  include(${PROJECT_SOURCE_DIR}/tests/integration/simulation/cases.cmake)
  foreach(name heat particles)
    ndfuse_add_simulation_test("on a device: ${name}" ${name} ndfuse_with_device
                               $<TARGET_FILE:ndfuse_cuda_${name}>)
  endforeach()
endif()
