"""The page that every report is built on. Reports open with no network."""

import base64
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import jinja2

import leadline
from leadline.core.origin import Origin
from leadline.io.staging import staged_file
from leadline.reporting import digits

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("leadline.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    each.__name__: each
    for each in (digits.number, digits.interval, digits.percent, digits.position, digits.frame_text)
}


@dataclass(frozen=True)
class Verdict:
    """What a report opens with: its finding in a sentence, and what to do next."""

    level: Literal["clear", "caution", "danger"]
    finding: str
    action: str


def write_page(
    path: Path,
    template: str,
    *,
    title: str,
    verdict: Verdict | None = None,
    inputs: Mapping[str, Sequence[Origin]] | None = None,
    **values: object,
) -> None:
    """Render a template that extends `page.html`, escaping every value that is not markup.

    Args:
        inputs: the origins of each input by its part in the job, such as "Before" or "Piles".
    """
    inputs = {part: origins or [Origin()] for part, origins in (inputs or {}).items()}
    page = _TEMPLATES.get_template(template).render(
        title=title,
        verdict=verdict,
        inputs=inputs,
        is_simulated=any(origin.simulated for origins in inputs.values() for origin in origins),
        run_date=today(),
        version=leadline.__version__,
        **values,
    )
    with staged_file(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def distinct_names(sources: Sequence[str], origins: Sequence[Sequence[Origin]]) -> list[str]:
    """The surveys' names, with as many of their folders as it takes to tell them apart."""
    paths = [each[0].path for each in origins if each and each[0].path]
    if len(set(sources)) == len(sources) or len(set(paths)) < len(sources):
        return list(sources)
    depth = 2
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return [
        Path(*path.parts[-depth:-1], source).as_posix()
        for path, source in zip(paths, sources, strict=True)
    ]


def data_uri(content: bytes, media_type: str = "image/png") -> str:
    """An address that holds its own content, for `<img src>`."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def today() -> str:
    """The day in UTC. SOURCE_DATE_EPOCH fixes it, for reports that must be the same each time."""
    seconds = float(os.environ.get("SOURCE_DATE_EPOCH") or time.time())
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
