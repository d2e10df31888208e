# Libraries that are only headers, and so serve every target. Installed into .deps/portable.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - xsimd>=14.2,<15
  - catch2=2.13
