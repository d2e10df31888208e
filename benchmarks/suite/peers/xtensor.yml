# xtensor, with the older xsimd that it needs. Installed into .deps/xtensor.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - xtensor=0.27
  - xsimd=13
