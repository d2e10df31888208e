# What builds the manual's site. Installed into .deps/site.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - mkdocs=1.6
  - mkdocs-material=9.7
