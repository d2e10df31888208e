# A NumPy on the LAPACK that ndfuse is timed with. Installed into .deps/numpy-openblas.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2
  - libblas=*=*openblas
