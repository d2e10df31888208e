# A cross compiler for 64-bit Arm and an emulator for its programs, installed into .deps/aarch64.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_impl_linux-aarch64=15
  - qemu-execve-aarch64
