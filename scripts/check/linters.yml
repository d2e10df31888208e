# Installed into .deps/linters by the checks that need it. Formatting and findings change between
# releases, so each tool is pinned.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-format=22
  - clang-tools=22
  - clangxx=22
  - compiler-rt=22
  - llvm-openmp
  - mypy=2
  - ruff=0.16
  - shellcheck=0.11
