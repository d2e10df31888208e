# A current g++, installed into .deps/gcc.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-64=16
