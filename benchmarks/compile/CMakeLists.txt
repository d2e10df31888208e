# For scripts/bench-compile, which calls the compiler itself.
file(GENERATE OUTPUT flags.txt
     CONTENT "-I$<JOIN:$<TARGET_PROPERTY:ndfuse_compile_time,INCLUDE_DIRECTORIES>, -I>\n")

add_library(ndfuse_compile_time OBJECT EXCLUDE_FROM_ALL add.cpp ndfuse.cpp terms.cpp)
target_link_libraries(ndfuse_compile_time PRIVATE ndfuse::ndfuse)

if("xtensor" IN_LIST NDFUSE_PEERS)
  add_library(ndfuse_xtensor_compile_time OBJECT EXCLUDE_FROM_ALL xtensor.cpp)
  target_include_directories(ndfuse_xtensor_compile_time SYSTEM
                             PRIVATE ${PROJECT_SOURCE_DIR}/.deps/xtensor/include)
endif()
