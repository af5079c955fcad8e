site_name: single-neuron
site_description: "The perceptron: exact, self-explaining and fast."
exclude_docs: "*.py"

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

extra_css: [style.css]

nav:
  - Home: index.md
  - tutorial.md
  - How to:
      - explain.md
      - teachers.md
      - pictures.md
      - data.md
      - streams.md
      - better-models.md
      - in-use.md
      - scikit-learn.md
      - saved-models.md
  - Look up:
      - algorithms.md
      - rule.md
      - self-tuning.md
      - exactness.md
      - performance.md
      - reference.md
  - Project:
      - contributing.md
      - releasing.md
      - changelog.md

validation:
  anchors: warn

markdown_extensions:
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            inherited_members: true
            filters: ["!^_", "^__call__$", "!_request$", "!^get_metadata_routing$"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
