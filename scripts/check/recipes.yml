# The libraries of the manual's recipes that are too large for the tests. Installed into
# .deps/recipes.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libopencv=4=headless*
  - highfive=3
