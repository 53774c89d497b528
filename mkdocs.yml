# `make docs` builds this. Every warning, such as that of a broken link, is an error.
site_name: quadrabo
site_description: Bayesian optimisation of many knobs on a live, noisy system
site_dir: build/site
strict: true
use_directory_urls: false  # so that the site can be read from a folder, with no server
hooks: [tools/site_hooks.py]

validation:
  omitted_files: info
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - First run: first-run.md
  - Describing a problem:
      - Knobs and spaces: spaces.md
      - What is legal: rules.md
      - Limits, targets and trade-offs: readings.md
      - Movement costs: moves.md
      - Start from what you know: priors.md
  - Running it:
      - A live machine: live.md
      - Discrete screens: screens.md
      - Whole runs and workers: runs.md
      - The answer: answer.md
      - The report and plots: report.md
  - Worked examples:
      - A campaign, start to finish: campaigns.md
      - A lab's spreadsheet: tables.md
      - A screen on plates: plates.md
      - A server from the shell: server.md
      - A program's flags: flags.md
  - Other software:
      - Other libraries: integrations.md
      - C++ and C: embedding.md
  - Reference:
      - Troubleshooting: troubleshooting.md
      - Python: api.md
      - The command: cli.md
      - Storage: storage.md
      - Sizes and precision: limits.md
      - Platforms: platforms.md
      - Glossary: glossary.md
  - Method:
      - The model: model.md
      - The numerical layer: numerics.md
  - Measurements:
      - Real systems: real-systems.md
      - Live machines: live-benchmarks.md
      - What a prior is worth: prior-benchmarks.md
      - How well a run finishes: finishing-benchmarks.md
      - Trade-offs and targets: tradeoff-benchmarks.md
      - Runs with movement costs: move-benchmarks.md
      - Test functions: benchmarks.md
      - Speed: speed.md
      - Speed in detail: speed-details.md
      - The paper's experiments: paper.md
  - Changelog: changelog.md
  - Development: development.md

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      toc_depth: 4
      # The anchors that GitHub makes, so that a link works there too.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false  # it reads the source, so the site needs no compiler
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            filters: ["!^_", "^__call__$", "!^model_post_init$"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false
