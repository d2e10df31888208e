# Runs the simulation `name` for a few steps. The rest of the arguments are the command that starts
# it. The expected figures are from the same schemes in NumPy, in double precision.
function(ndfuse_add_simulation_test title name)
  set(heat_arguments 24 30)
  set(heat_expected "step 30 of 30: mean temperature 25.0000, deviation 33.598")
  set(particles_arguments 50 60)
  set(particles_expected "step 60 of 60: energy -0.4295, mean radius 0.6599")

  add_test(NAME ${title} COMMAND ${ARGN} ${${name}_arguments})
  set_tests_properties(
    ${title} PROPERTIES PASS_REGULAR_EXPRESSION "^step 0 .*\nstep 6 .*\n${${name}_expected}"
                        SKIP_RETURN_CODE 77)
endfunction()
