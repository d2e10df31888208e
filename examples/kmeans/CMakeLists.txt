add_executable(ndfuse_kmeans main.cpp)
target_link_libraries(ndfuse_kmeans PRIVATE ndfuse::ndfuse ndfuse_warnings)
# A build for CUDA makes this host program only when it is asked for by name.
set_target_properties(ndfuse_kmeans PROPERTIES EXCLUDE_FROM_ALL ${NDFUSE_BUILD_CUDA})
