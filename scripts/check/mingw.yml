# A cross compiler for Windows, installed into .deps/mingw.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_win-64=15
