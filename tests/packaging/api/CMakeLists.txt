# The record of the API is checked as it compiles.
if(NDFUSE_TEST_BUILDS)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/python.cpp$")
  add_library(ndfuse_api_record OBJECT)
  block(SCOPE_FOR VARIABLES)
    list(LENGTH sources NDFUSE_FILES_PER_UNIT)
    ndfuse_add_units(ndfuse_api_record .cpp ${sources})
  endblock()
  target_link_libraries(ndfuse_api_record PRIVATE ndfuse::precompiled ndfuse_test_settings
                                                  ndfuse_all_formats)
  target_compile_options(ndfuse_api_record PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
endif()
