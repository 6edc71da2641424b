"""The `leadline` command."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

import leadline
from leadline.cli.terminal import say
from leadline.core.errors import LeadlineError

# Each is a function of the same name in its own module of this package.
COMMANDS = (
    "demo",
    "detect",
    "scan",
    "calibrate",
    "emulate",
    "surface",
    "chart",
    "scour",
    "change",
    "monitor",
    "register",
    "info",
    "convert",
    "simulate",
    "dataset",
    "train",
    "evaluate",
)
_SMALL_MATRICES = {"detect", "surface", "chart", "scour", "monitor", "change", "register"}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"leadline {leadline.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Underwater 3D sonar inspection: map a bed with few pings, and find what lies on it."""


def main(arguments: list[str] | None = None) -> None:
    """Run one command, turning a failure that the user can mend into one line on stderr."""
    if arguments is None:
        arguments = sys.argv[1:]
        if set(arguments[:1]) & _SMALL_MATRICES:  # idle BLAS threads spin
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, TextIOWrapper):  # as stderr does: not every code page has "³"
        sys.stdout.reconfigure(errors="backslashreplace")
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:
        app.command()(getattr(import_module(f"leadline.cli.{name}"), name))
    try:
        app(arguments, prog_name="leadline")
    except LeadlineError as error:
        _fail(str(error))
    except OSError as error:
        subject = error.filename2 or error.filename or "file"
        _fail(
            f"{subject}: {error.strerror or error}; check the path, its permissions and the disk."
        )
    except MemoryError:
        _fail("memory: the job needs more than this machine has free; split or thin the input.")


def _fail(message: str) -> None:
    say(f"leadline: {message}")
    sys.exit(1)
