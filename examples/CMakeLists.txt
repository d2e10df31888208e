add_executable(ndfuse_demo demo/main.cpp)
target_link_libraries(ndfuse_demo PRIVATE ndfuse::ndfuse ndfuse_warnings)
