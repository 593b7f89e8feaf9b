site_name: banditcore
theme:
  name: readthedocs
nav:
  - Home: index.md
  - User guide: guide.md
  - Raw records: records.md
  - Catalogues: catalogues.md
  - Which policy?: which-policy.md
  - In production: production.md
  - Drop-in imports: migration.md
  - From a log to a verdict: evaluate.md
  - The lab: lab.md
  - Reading tables: tables.md
  - API reference: api.md
  - Algorithms: algorithms.md
  - Evidence: evidence.md
  - Speed: speed.md
  - Architecture: architecture.md
  - Internals: internals.md
  - The saved file: format.md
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
