"""Options of the commands that read labelled data."""

from pathlib import Path
from typing import Annotated

import typer

from leadline.core.errors import LeadlineError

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
Meshes = Annotated[
    list[str] | None,
    typer.Option(
        "--mesh",
        metavar="LABEL=FILE[@METRES]",
        help="A model of a thing to lay on simulated beds, and its length if the file is not in "
        "metres. May be repeated.",
    ),
]
Seabed = Annotated[
    str, typer.Option(metavar="curved|plane", help="The bed to remove from flat images.")
]
Band = Annotated[
    float | None,
    typer.Option(help="Metres above it that go too. [default: 0.06; over a plane, 0.2]"),
]


def labels(text: str | None) -> tuple[str, ...]:
    return tuple(name.strip().lower() for name in (text or "").split(",") if name.strip())


def classes(text: str | None) -> dict[float, str]:
    """From such as "1=tire,2=crab pot"."""
    if text is None:
        return {}
    try:
        pairs = [part.split("=") for part in text.split(",")]
        names = {float(code): name.strip().lower() for code, name in pairs}
    except ValueError:
        names = {}
    if not names or not all(names.values()):
        raise LeadlineError(f"--names: cannot use {text!r}; give such as 1=tire,2=drum.")
    return names
