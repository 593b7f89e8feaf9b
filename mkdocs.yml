site_name: banditcore
theme:
  name: readthedocs
nav:
  - Home: index.md
  - Walk-throughs:
      - offers.md
      - catalogues.md
      - routing.md
      - evaluate.md
      - production.md
  - Reference:
      - guide.md
      - records.md
      - tables.md
      - which-policy.md
      - lab.md
      - migration.md
      - api.md
  - Claims:
      - evidence.md
      - speed.md
      - algorithms.md
  - Inside:
      - architecture.md
      - internals.md
      - format.md
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options:
              warnings: false
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
