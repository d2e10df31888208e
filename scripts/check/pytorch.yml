# The reference that results and speeds are compared with. Installed into .deps/pytorch by the
# scripts that need it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - huggingface_hub=1
  - matplotlib-base
  - numpy=2
  - pytorch-cpu=2
  - safetensors
  - transformers
