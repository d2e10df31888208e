# What builds examples/python, and the libraries that it exchanges arrays with. Installed into
# .deps/python.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - numpy=2
  - pytorch-cpu>=2.13,<3
  - pybind11
  - pip
  - pip:
      - nanobind>=3,<4
      - scikit-build-core
      - taichi==1.7.4
