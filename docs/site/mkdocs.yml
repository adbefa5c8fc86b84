# It has a folder of its own, since mkdocs refuses a configuration that lies beside the pages.
site_name: nofreelunch
docs_dir: ..
site_dir: ../../build/site
exclude_docs: |
  /site/
  __pycache__/
use_directory_urls: false  # so that the site can be read from disk
theme: readthedocs

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../..]
          options:
            show_root_heading: true
            show_if_no_docstring: true
            show_source: false
            show_labels: false
            show_bases: false
            show_signature_annotations: true
            merge_init_into_class: true
            filters: ["!^_"]
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}

nav:
  - Index: index.md
  - Run proof scripts:
      - axioms.md
      - proof-scripts.md
      - proof-reference.md
      - finite.md
      - errata.md
      - paper-map.md
  - Check an algorithm:
      - stability.md
      - using-the-bound.md
      - sparse-and-stable.md
      - formulas.md
      - catalog.md
      - lean.md
      - own-algorithm.md
      - attacking-a-bound.md
  - Test a solver:
      - testing.md
      - solvers.md
      - witnesses.md
  - Audit your data:
      - auditing.md
      - audit-reference.md
      - data-files.md
  - Reference:
      - reference.md
      - json.md
      - api.md
      - trust.md
      - benchmarks.md
      - changelog.md
  - Work on this code:
      - contributing.md
      - architecture.md
