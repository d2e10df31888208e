add_executable(ndfuse_preprocess main.cpp)
target_link_libraries(ndfuse_preprocess PRIVATE ndfuse::precompiled ndfuse_warnings)
# The unit tests do not run it, so their build makes it only when it is asked for by name.
set_target_properties(ndfuse_preprocess PROPERTIES EXCLUDE_FROM_ALL ${BUILD_TESTING})
