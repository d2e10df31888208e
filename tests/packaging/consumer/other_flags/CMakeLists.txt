# A file with other flags than ndfuse::precompiled's, in a folder that finds ndfuse for itself.
find_package(ndfuse CONFIG REQUIRED COMPONENTS precompiled)

add_library(total OBJECT total.cpp)
set_target_properties(total PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(total PRIVATE ndfuse::precompiled)
target_compile_options(total PRIVATE ${OTHER_FLAGS})

# This one must fail to link.
add_executable(mismatch EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(mismatch PRIVATE total ndfuse::precompiled)

# The remedy: a second library with those flags, here within a shared one.
ndfuse_add_precompiled(other_precompiled COMPONENTS blas)
target_compile_options(other_precompiled PUBLIC ${OTHER_FLAGS})
add_library(shared_total SHARED $<TARGET_OBJECTS:total>)
target_link_libraries(shared_total PRIVATE other_precompiled)
add_executable(remedy main.cpp)
target_link_libraries(remedy PRIVATE shared_total)
add_test(NAME remedy COMMAND remedy)
