# The libraries with which examples/transcribe reads sound. Installed into .deps/audio by the scripts
# that need them, where CMake finds them.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libsndfile=1
  - soxr
