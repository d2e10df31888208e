# A current clang with LLVM's own standard library and OpenMP, installed into .deps/clang.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22
  - libcxx-devel=22
  - llvm-openmp
