# vcpkg and the programs that it calls, installed into .deps/vcpkg.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - vcpkg
  - ninja
