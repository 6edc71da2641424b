"""The page that every report is built on. Reports open with no network."""

import base64
from pathlib import Path

import jinja2

import leadline
from leadline.io.staging import staged_file

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("leadline.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: Path, template: str, **values: object) -> None:
    """Render a template, escaping every value that is not marked as markup."""
    page = _TEMPLATES.get_template(template).render(version=leadline.__version__, **values)
    with staged_file(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def data_uri(content: bytes, media_type: str = "image/png") -> str:
    """An address that holds its own content, for `<img src>`."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
