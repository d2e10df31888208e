# Installs the build folder NDFUSE_BUILD under WORK, and builds and runs the project beside this
# file against it.

file(REMOVE_RECURSE ${WORK})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${NDFUSE_BUILD} --prefix ${WORK}/prefix
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
list(GET XSIMD_INCLUDES 0 xsimd_prefix)
cmake_path(GET xsimd_prefix PARENT_PATH xsimd_prefix)

# Sets `status` and `log`.
function(configure name languages components nvcc)
  execute_process(
    COMMAND
      ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${WORK}/${name} --no-warn-unused-cli
      "-DLANGUAGES=${languages}" -DCOMPONENTS=${components} -DCMAKE_CXX_COMPILER=${CXX}
      -DCMAKE_CUDA_COMPILER=${nvcc} -DCMAKE_CUDA_ARCHITECTURES=75
      "-DCMAKE_PREFIX_PATH=${WORK}/prefix;${xsimd_prefix}"
    RESULT_VARIABLE status
    OUTPUT_VARIABLE log
    ERROR_VARIABLE log)
  set(status ${status} PARENT_SCOPE)
  set(log "${log}" PARENT_SCOPE)
endfunction()

function(build_and_run name)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${log}")
  endif()
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${WORK}/${name} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${WORK}/${name}/consumer COMMAND_ERROR_IS_FATAL ANY)
endfunction()

configure(with_cuda "CXX;CUDA" cuda ${NVCC})
build_and_run(with_cuda)

# Any attempt to enable CUDA would fail on this compiler.
configure(without_cuda CXX "" ${WORK}/no_such_nvcc)
build_and_run(without_cuda)

configure(language_forgotten CXX cuda ${NVCC})
if(status EQUAL 0 OR NOT log MATCHES "cuda component needs nvcc")
  message(FATAL_ERROR "The cuda component must be refused without the CUDA language:\n${log}")
endif()
