# The suite's contenders, which ndfuse_benchmarks loads. scripts/run installs the peers.

set(NDFUSE_PEERS "" CACHE STRING "Some of eigen, xtensor, onednn, pytorch and pytorch_compiled")

add_library(ndfuse_contender_settings INTERFACE)
target_link_libraries(ndfuse_contender_settings INTERFACE ndfuse_warnings)
# GCC 12 warns about the deliberately undefined registers in its own AVX-512 intrinsics.
target_compile_options(ndfuse_contender_settings
                       INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
if(NDFUSE_NATIVE)
  ndfuse_use_native_flags(ndfuse_contender_settings)
endif()

# Further arguments are libraries. Sets `contender` to the new target.
macro(ndfuse_add_contender name source)
  set(contender ndfuse_contender_${name})
  add_library(${contender} MODULE EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${contender} PRIVATE ndfuse_contender_settings ${ARGN})
  set_target_properties(${contender} PROPERTIES PREFIX "" OUTPUT_NAME ${name} SUFFIX .so
                                                CXX_VISIBILITY_PRESET hidden)
  add_dependencies(ndfuse_benchmarks ${contender})
  string(APPEND contenders "\"${name}\",")
endmacro()

# Sets `prefix` to the environment that holds a peer.
macro(ndfuse_find_peer name)
  set(prefix ${PROJECT_SOURCE_DIR}/.deps/${name})
  if(NOT EXISTS ${prefix})
    message(FATAL_ERROR "There is no ${prefix}. Use scripts/run bench, which installs it, or take "
                        "${peer} out of NDFUSE_PEERS")
  endif()
endmacro()

set(contenders "")
ndfuse_add_contender(ndfuse ndfuse.cpp ${library})
ndfuse_add_contender(ndfuse_o2 ndfuse.cpp ndfuse::ndfuse)
target_compile_options(${contender} PRIVATE -O2)
if(NDFUSE_PRECOMPILED_BENCHMARKS)
  ndfuse_add_precompiled(ndfuse_precompiled_o2)
  target_compile_options(ndfuse_precompiled_o2 PRIVATE -O2)
  target_link_libraries(${contender} PRIVATE ndfuse_precompiled_o2)
endif()
ndfuse_add_contender(hand_written hand_written.cpp ndfuse::ndfuse)
target_compile_options(${contender} PRIVATE -fno-math-errno)

foreach(peer IN LISTS NDFUSE_PEERS)
  if(peer STREQUAL "eigen")
    ndfuse_add_contender(eigen peers/eigen.cpp Eigen3::Eigen)
  elseif(peer STREQUAL "xtensor")
    ndfuse_find_peer(xtensor)
    ndfuse_add_contender(xtensor peers/xtensor.cpp)
    target_include_directories(${contender} SYSTEM PRIVATE ${prefix}/include)
    target_compile_definitions(${contender} PRIVATE XTENSOR_USE_XSIMD)
  elseif(peer STREQUAL "onednn")
    ndfuse_find_peer(pytorch)
    ndfuse_add_contender(onednn peers/onednn.cpp ${prefix}/lib/libdnnl.so)
    target_include_directories(${contender} SYSTEM PRIVATE ${prefix}/include)
  elseif(peer MATCHES "^pytorch(_compiled)?$")
    ndfuse_find_peer(pytorch)
    ndfuse_add_contender(${peer} peers/pytorch.cpp ${prefix}/lib/libpython3.12.so)
    target_include_directories(${contender} SYSTEM PRIVATE ${prefix}/include/python3.12)
    target_compile_definitions(
      ${contender} PRIVATE JOB_MAKER="${peer}" JOBS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/peers"
                           PYTHON_EXECUTABLE="${prefix}/bin/python")
    # PyTorch finds MKL through the RPATH of the program. GCC's OpenMP runtime must come first.
    set_property(TARGET ndfuse_benchmarks PROPERTY BUILD_RPATH
                 ${PROJECT_SOURCE_DIR}/.deps/libraries/lib ${prefix}/lib)
    target_link_options(ndfuse_benchmarks PRIVATE LINKER:--disable-new-dtags)
  else()
    message(FATAL_ERROR "NDFUSE_PEERS: ${peer} is not a peer")
  endif()
endforeach()

target_sources(ndfuse_benchmarks PRIVATE contest.cpp workloads.cpp)
target_link_libraries(ndfuse_benchmarks PRIVATE ${CMAKE_DL_LIBS})
set_property(
  SOURCE contest.cpp TARGET_DIRECTORY ndfuse_benchmarks
  PROPERTY COMPILE_DEFINITIONS CONTENDERS=${contenders}
           CONTENDERS_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
