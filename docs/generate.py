"""MkDocs hooks: the API reference, and pages for the files that lie outside `docs`."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import griffe
from mkdocs.structure.files import File
from pygments.formatters import HtmlFormatter

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "LICENSE": "licence.md"}
PAGE_OF = OUTSIDE | {"examples/rigs": "examples.md"}
STYLE = (
    HtmlFormatter().get_style_defs(".highlight")
    + """
.wy-nav-content { max-width: 960px; }
.rst-content table.docutils :is(td, th) { white-space: normal; }
"""
)


class TidyDocstrings(griffe.Extension):
    """Fence bare doctests, and keep "x, y:" from being read as a name and a type."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            text = re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", obj.docstring.value)
            obj.docstring.value = re.sub(
                r"(?m)^    \w+(, \w+)+:", lambda names: names[0].replace(", ", ",\xa0"), text
            )


def on_files(files, config):
    pages = {page: (ROOT / name).read_text(encoding="utf-8") for name, page in OUTSIDE.items()}
    pages |= {"examples.md": _example_rigs(), **dict(_reference("leadline", set()))}
    pages["site.css"] = STYLE
    for page, text in pages.items():
        files.append(File.generated(config, page, content=text))
    for section in config.nav:
        for title, folder in section.items():
            if isinstance(folder, str):
                section[title] = [each.src_uri for each in files if each.src_uri.startswith(folder)]
    return files


def on_page_markdown(markdown, page, **_):
    """Links are written to work in the repository, where `docs` is not the top."""
    if page.file.src_uri in OUTSIDE.values():
        markdown = markdown.replace("](docs/", "](")
    for name, target in PAGE_OF.items():
        markdown = re.sub(rf"\]\((?:\.\./)?((?:\.\./)*){name}\b", rf"](\1{target}", markdown)
    return markdown


def _reference(front, shown):
    """A page for a package's public names, and for those of each package that it exports."""
    package = import_module(front)
    members = {name: getattr(package, name) for name in getattr(package, "__all__", ())}
    own = [n for n, m in members.items() if not inspect.ismodule(m) and id(m) not in shown]
    shown |= {id(members[name]) for name in own}
    if own:
        entries = [f"::: {front}.{name}" for name in own]
        yield f"reference/{front}.md", "\n\n".join([f"# {front}", package.__doc__, *entries])
    for name, member in members.items():
        if inspect.ismodule(member):
            yield from _reference(f"{front}.{name}", shown)


def _example_rigs():
    rigs = sorted((ROOT / "examples" / "rigs").glob("*.toml"))
    blocks = (f"## {rig.name}\n\n```toml\n{rig.read_text(encoding='utf-8')}```" for rig in rigs)
    return "\n\n".join(["# Example rig files", *blocks])
