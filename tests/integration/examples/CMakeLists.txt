if(UNIX AND TARGET ndfuse_demo)
  ndfuse_add_test_program(ndfuse_examples_tests ndfuse_unoptimised examples SOURCES demo_test.cpp
                          PROPERTIES ENVIRONMENT NDFUSE_DEMO=$<TARGET_FILE:ndfuse_demo>)
  add_dependencies(ndfuse_examples_tests ndfuse_demo)
endif()
