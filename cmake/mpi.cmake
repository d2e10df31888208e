# Finds MPI for the mpi component: in the build tree and for an installed package. It is never
# downloaded, since it must be the one whose mpiexec starts the program.

set(ndfuse_mpi_advice
    "ndfuse's mpi component needs MPI 3, such as MPICH or Open MPI: add its prefix to CMAKE_PREFIX_PATH, or set MPI_CXX_COMPILER"
)

# Defines the target ndfuse::mpi if there is such a library.
function(ndfuse_add_mpi_target)
  if(TARGET ndfuse::mpi)
    return()
  endif()
  find_package(MPI 3 QUIET COMPONENTS CXX)
  if(MPI_FOUND)
    add_library(ndfuse::mpi INTERFACE IMPORTED GLOBAL)
    target_link_libraries(ndfuse::mpi INTERFACE ndfuse::ndfuse MPI::MPI_CXX)
  endif()
endfunction()
