# Makes the folder PREFIX hold the conda-forge environment that the file SPECIFICATION describes.
# Only the scripts run it, and never a build. It is in CMake's language because that has a lock and
# a hash on every system.

# Several scripts share one environment, and may run at the same time.
file(LOCK ${PREFIX}.lock)

# The stamp is written last, so an interrupted or outdated environment is made again.
set(stamp ${PREFIX}/specification.sha256)
file(SHA256 ${SPECIFICATION} wanted)
if(EXISTS ${stamp})
  file(READ ${stamp} installed)
  if(installed STREQUAL wanted)
    return()
  endif()
endif()

find_program(conda NAMES micromamba mamba conda)
if(NOT conda)
  message(FATAL_ERROR "${SPECIFICATION} needs micromamba, mamba or conda on the PATH")
endif()
message(NOTICE "Installing ${SPECIFICATION} into ${PREFIX}")
file(REMOVE_RECURSE ${PREFIX})
execute_process(COMMAND ${conda} env create --yes --prefix ${PREFIX} --file ${SPECIFICATION}
                RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
if(NOT status EQUAL 0)
  message(NOTICE "${log}")
  message(FATAL_ERROR "${conda} could not install ${SPECIFICATION}")
endif()
file(WRITE ${stamp} ${wanted})
