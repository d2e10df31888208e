# NVIDIA's disassembler, installed into .deps/disassembler by scripts/check/instructions.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-cuobjdump=13.0
  - cuda-nvdisasm=13.0
