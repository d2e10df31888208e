# The precompiled mode, in the build tree and for an installed package. The library is always built
# in the user's project, since it must have the flags of the files that call it.

# Adds the static library `name`, which holds the part of ndfuse that is compiled once. The C++
# sources of whatever links it use that part, or with CUDA its CUDA sources do. COMPONENTS lists
# those that such sources use.
#
#   ndfuse_add_precompiled(name [CUDA] [COMPONENTS component...])
function(ndfuse_add_precompiled name)
  cmake_parse_arguments(PARSE_ARGV 1 argument CUDA "" COMPONENTS)
  if(DEFINED argument_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: ndfuse_add_precompiled(name [CUDA] [COMPONENTS component...])")
  endif()
  set(language CXX)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  if(argument_CUDA)
    set(language CUDA)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
  endif()
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <ndfuse/implementation.hpp>\n")

  add_library(${name} STATIC EXCLUDE_FROM_ALL ${source})
  set_property(TARGET ${name} PROPERTY NDFUSE_LANGUAGE ${language})
  # It may end up in a shared library or a Python extension. It is not for the user's linters.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  target_compile_definitions(${name} PUBLIC $<$<COMPILE_LANGUAGE:${language}>:NDFUSE_PRECOMPILED>)
  # Otherwise GCC would not inline one of its position-independent functions into another.
  target_compile_options(
    ${name} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>)
  target_link_libraries(${name} PUBLIC ndfuse::ndfuse)
  if(argument_CUDA)
    target_link_libraries(${name} PUBLIC ndfuse::cuda)
  endif()
  ndfuse_precompile_components(${name} ${argument_COMPONENTS})
endfunction()

# Makes the library `name` serve further components. Some have nothing to compile.
function(ndfuse_precompile_components name)
  foreach(component IN LISTS ARGN)
    if(NOT TARGET ndfuse::${component})
      message(FATAL_ERROR "${name} needs the component ${component}: name it in find_package, or "
                          "in NDFUSE_COMPONENTS")
    elseif(component MATCHES "^(csv|npz|safetensors)$")
      string(TOUPPER NDFUSE_WITH_${component} macro)
      # A source that has the macro leaves the format to this library, and parses none of it.
      get_target_property(language ${name} NDFUSE_LANGUAGE)
      target_compile_definitions(${name} PUBLIC $<$<COMPILE_LANGUAGE:${language}>:${macro}>)
      target_link_libraries(${name} PRIVATE ndfuse::${component})
    elseif(component STREQUAL "blas")
      # The library is the same with and without a BLAS. Only its users call one.
      target_link_libraries(${name} INTERFACE ndfuse::blas)
    endif()
  endforeach()
endfunction()

# Defines ndfuse::precompiled, and ndfuse::precompiled_cuda if nvcc is enabled, for the given
# components. A project may call find_package again for others, which then join them.
function(ndfuse_provide_precompiled)
  if(NOT TARGET ndfuse_precompiled AND CMAKE_CXX_COMPILER_LOADED)
    ndfuse_add_precompiled(ndfuse_precompiled)
    add_library(ndfuse::precompiled ALIAS ndfuse_precompiled)
  endif()
  if(NOT TARGET ndfuse_precompiled_cuda AND TARGET ndfuse::cuda AND CMAKE_CUDA_COMPILER_LOADED)
    ndfuse_add_precompiled(ndfuse_precompiled_cuda CUDA)
    add_library(ndfuse::precompiled_cuda ALIAS ndfuse_precompiled_cuda)
    target_link_libraries(ndfuse_precompiled_cuda INTERFACE $<TARGET_NAME_IF_EXISTS:ndfuse_precompiled>)
  endif()

  foreach(name ndfuse_precompiled ndfuse_precompiled_cuda)
    if(TARGET ${name})
      ndfuse_precompile_components(${name} ${ARGN})
    endif()
  endforeach()
endfunction()
