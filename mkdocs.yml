site_name: Leadline
site_dir: build/site
use_directory_urls: false  # so that the site opens from a disk
exclude_docs: "*.py"
hooks: [docs/generate.py]

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
  navigation_depth: 2
extra_css: [site.css]

nav:  # a name that ends in / stands for the folder's pages
  - Start: [index.md, tutorial.md, gallery.md, glossary.md, conventions.md, changelog.md]
  - Guides: guides/
  - Methods: methods/
  - Benchmarks: benchmarks/
  - Reference: reference/
  - Project: [architecture.md, model-card.md, examples.md, licence.md]

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: {warnings: false}  # arguments may share a description
            docstring_section_style: list
            extensions: [docs/generate.py:TidyDocstrings]
            filters: ["!^_", "^__geo_interface__$"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
