site_name: splitvote
site_description: Agreement, aggregation and model evaluation for labels that people disagree on
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
nav:
  - Start: index.md
  - Concepts: concepts.md
  - Formats: formats.md
  - Jobs:
      - The report: report.md
      - Comparing models: evaluation.md
      - LLM judges: judges.md
      - Aggregating votes: aggregation.md
      - Agreement: agreement.md
      - Auditing: audit.md
      - Planning a study: planning.md
      - Simulation: simulation.md
  - Methods:
      - Measures: measures.md
      - The default aggregator: auto.md
  - Reference:
      - Moving from other tools: migrating.md
      - Limits: limits.md
      - Performance and clusters: performance.md
      - API: api.md
  - Development:
      - Architecture: architecture.md
      - Contributing: contributing.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
            merge_init_into_class: true
            docstring_options:
              warn_missing_types: false
