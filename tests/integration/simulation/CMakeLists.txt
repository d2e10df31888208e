if(TARGET ndfuse_heat)
  include(cases.cmake)
  foreach(name heat particles)
    ndfuse_add_simulation_test("examples: ${name}" ${name} ndfuse_${name})
  endforeach()
  add_test(NAME "examples: a simulation refuses a bad count" COMMAND ndfuse_heat 24x)
  set_tests_properties("examples: a simulation refuses a bad count"
                       PROPERTIES PASS_REGULAR_EXPRESSION "^24x is not a count.*usage: heat")
endif()
