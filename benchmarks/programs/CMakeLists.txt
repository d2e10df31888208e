# What race.py loads. ndfuse is built at -O2, as most programs are, and the loops at -O3, without
# which GCC would not vectorise them.

add_library(ndfuse_programs_loops MODULE EXCLUDE_FROM_ALL loops.cpp)
target_compile_options(ndfuse_programs_loops PRIVATE -O3)
target_link_libraries(ndfuse_programs_loops PRIVATE ndfuse_contender_settings)
set_target_properties(ndfuse_programs_loops PROPERTIES PREFIX "" OUTPUT_NAME loops)

foreach(rank IN ITEMS dynamic static)
  add_library(ndfuse_programs_${rank} MODULE EXCLUDE_FROM_ALL ndfuse.cpp)
  target_compile_options(ndfuse_programs_${rank} PRIVATE -O2)
  target_link_libraries(ndfuse_programs_${rank} PRIVATE ${library} ndfuse_warnings)
  set_target_properties(ndfuse_programs_${rank} PROPERTIES PREFIX "" OUTPUT_NAME ${rank}_rank)
endforeach()
target_compile_definitions(ndfuse_programs_static PRIVATE STATIC_RANK)
