"""Options of the commands that read labelled data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from leadline.core.errors import LeadlineError

if TYPE_CHECKING:
    from leadline.training.sources import Sources

Folders = Annotated[
    list[Path], typer.Argument(help="Labelled scans, a folder for each class, or ModelNet.")
]
Field = Annotated[
    str | None, typer.Option(help="A field of the points that gives their class. Needs --names.")
]
Names = Annotated[
    str | None, typer.Option(help="The field's values that are objects, such as 1=tire,2=drum.")
]
Only = Annotated[
    str | None, typer.Option(metavar="LABEL,...", help="Take only these objects from scans.")
]
Seabed = Annotated[
    str, typer.Option(metavar="curved|plane", help="The bed to remove from flat images.")
]
Band = Annotated[
    float | None,
    typer.Option(help="Metres above it that go too. [default: 0.06; over a plane, 0.2]"),
]


def sources(folders: list[Path], field: str | None, names: str | None, **reading: Any) -> "Sources":
    from leadline.training.fieldlabels import parse_names
    from leadline.training.sources import Sources

    if names is not None and field is None:
        raise LeadlineError("--names: gives the values of a field; name the field with --field.")
    return Sources(folders, field, {} if names is None else parse_names(names), reading)


def labels(text: str | None) -> tuple[str, ...]:
    return tuple(name.strip().lower() for name in (text or "").split(",") if name.strip())
