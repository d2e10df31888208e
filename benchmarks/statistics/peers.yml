# What statistics.hpp is timed beside. scripts/bench-statistics installs it into .deps/scipy.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2
  - scipy
