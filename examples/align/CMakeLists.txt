if(TARGET ndfuse::linalg)
  add_executable(ndfuse_align main.cpp)
  target_link_libraries(ndfuse_align PRIVATE ndfuse::linalg ndfuse::precompiled ndfuse_warnings)
endif()
