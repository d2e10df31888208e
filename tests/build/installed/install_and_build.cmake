# Installs the build folder NDFUSE_BUILD under WORK, and builds and runs the project beside this
# file against it. LIBRARY_INCLUDES are the include folders of ndfuse's dependencies, and BLAS is
# that component's name if there is a CBLAS.

file(REMOVE_RECURSE ${WORK})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${NDFUSE_BUILD} --prefix ${WORK}/prefix
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
list(TRANSFORM LIBRARY_INCLUDES APPEND /.. OUTPUT_VARIABLE prefixes)

# Sets `status` and `log`. Further arguments go to CMake.
function(configure name components)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${WORK}/${name} ${ARGN}
            "-DCOMPONENTS=${components}" -DCMAKE_CXX_COMPILER=${CXX}
            "-DCMAKE_PREFIX_PATH=${WORK}/prefix;${prefixes}"
    RESULT_VARIABLE status
    OUTPUT_VARIABLE log
    ERROR_VARIABLE log)
  set(status ${status} PARENT_SCOPE)
  set(log "${log}" PARENT_SCOPE)
endfunction()

set(components npz safetensors csv dlpack mdspan nanobind ${BLAS})
configure(all "${components}")
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${log}")
endif()
execute_process(COMMAND ${CMAKE_COMMAND} --build ${WORK}/all COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${WORK}/all/components WORKING_DIRECTORY ${WORK} COMMAND_ERROR_IS_FATAL ANY)

configure(not_needed csv -DCMAKE_DISABLE_FIND_PACKAGE_libzip=ON)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "Only the npz component may need libzip:\n${log}")
endif()

configure(needed npz -DCMAKE_DISABLE_FIND_PACKAGE_libzip=ON)
if(status EQUAL 0 OR NOT log MATCHES "npz component needs libzip")
  message(FATAL_ERROR "The npz component must be refused without libzip:\n${log}")
endif()
