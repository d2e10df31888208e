# The manual as a site, which scripts/check/site builds. The pages are those of docs/, and
# scripts/check/site_hooks.py adds the README, the changelog and an index of the functions.
site_name: ndfuse
site_description: N-dimensional arrays for C++20, whose formulas run as one fused loop
site_dir: build/site
use_directory_urls: false
hooks:
  - scripts/check/site_hooks.py
watch: [README.md, CHANGELOG.md]

theme:
  name: material
  font: false # The theme's fonts would come from another host.
  icon:
    logo: material/cube-outline
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.sections
    - navigation.tabs
    - search.highlight
    - search.suggest
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Switch to dark colours }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Switch to light colours }
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # Anchors as GitHub makes them, so that a link works there too.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Guide:
      - guide/tutorial.md
      - guide/building.md
      - guide/dispatch.md
      - guide/ownership.md
      - guide/from-numpy.md
      - guide/programs.md
      - changelog.md
      - licence.md
  - Reference:
      - reference/README.md
      - reference/function-index.md
      - Arrays and formulas:
          - reference/arrays.md
          - reference/creation.md
          - reference/random.md
          - reference/views.md
          - reference/assignment.md
          - reference/expressions.md
          - reference/fusion.md
          - reference/errors.md
      - Types:
          - reference/types.md
          - reference/shapes.md
          - reference/elements.md
          - reference/darray.md
      - Functions:
          - reference/elementwise.md
          - reference/logic.md
          - reference/reductions.md
          - reference/sorting.md
          - reference/indexing.md
          - reference/joining.md
          - reference/repeating.md
          - reference/kernels.md
      - Numerics:
          - reference/normalization.md
          - reference/networks.md
          - reference/linear-algebra.md
          - reference/einsum.md
          - reference/solvers.md
          - reference/fft.md
          - reference/statistics.md
      - Files and exchange:
          - reference/files.md
          - reference/csv.md
          - reference/printing.md
          - reference/exchange.md
      - GPUs and clusters:
          - reference/cuda.md
          - reference/cuda-graphs.md
          - reference/mpi.md
  - Internals:
      - internals/statement.md
      - internals/architecture.md
      - internals/dispatch.md
      - internals/accuracy.md
      - internals/performance.md
      - internals/cuda-speed.md
      - internals/contributing.md
