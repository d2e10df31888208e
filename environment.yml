# The libraries to build with when the system's are missing or too old. scripts/run installs
# them into .deps/libraries.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - xsimd>=14.2,<15
  - catch2=3
  - benchmark=1.9
  - libzip>=1.10
  - nlohmann_json>=3.11
  - fast_float>=8
  - dlpack=1
  - mdspan
  - fmt
  - eigen=5
  - openblas
  - fftw=3.3=nompi*
  - mpich
  - libutf8proc
