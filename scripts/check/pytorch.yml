# The reference that results are compared with. Installed into .deps/pytorch by the checks that
# need it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - huggingface_hub=1
  - numpy=2
  - pytorch-cpu=2
  - safetensors
  - transformers
