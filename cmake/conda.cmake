# Creates conda-forge environments, for the build and, as a script, for the checks:
#   cmake -DSPECIFICATION=environment.yml -DPREFIX=folder -P cmake/conda.cmake

# Makes `prefix` hold the environment that the file `specification` describes, and sets `result`
# to whether it does.
function(ndfuse_conda_environment specification prefix result)
  set(${result} FALSE PARENT_SCOPE)
  # Several build folders share one environment, and may be configured at the same time.
  file(LOCK ${prefix}.lock GUARD FUNCTION)

  # The stamp is written last, so an interrupted or outdated environment is made again.
  set(stamp ${prefix}/specification.sha256)
  file(SHA256 ${specification} wanted)
  set(installed "")
  if(EXISTS ${stamp})
    file(READ ${stamp} installed)
  endif()

  if(NOT installed STREQUAL wanted)
    find_program(conda_program NAMES micromamba mamba conda NO_CACHE)
    if(NOT conda_program)
      message(STATUS "None of micromamba, mamba and conda is on the PATH")
      return()
    endif()
    message(STATUS "Installing ${specification} into ${prefix}")
    file(REMOVE_RECURSE ${prefix})
    execute_process(
      COMMAND ${conda_program} env create --yes --prefix ${prefix} --file ${specification}
      RESULT_VARIABLE status
      OUTPUT_VARIABLE log
      ERROR_VARIABLE log)
    if(NOT status EQUAL 0)
      message(NOTICE "${log}")
      message(WARNING "${conda_program} could not install ${specification}")
      return()
    endif()
    file(WRITE ${stamp} ${wanted})
  endif()
  set(${result} TRUE PARENT_SCOPE)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  ndfuse_conda_environment(${SPECIFICATION} ${PREFIX} ready)
  if(NOT ready)
    message(FATAL_ERROR "The tools in ${SPECIFICATION} are not installed")
  endif()
endif()
