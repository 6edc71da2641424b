"""The `leadline` command."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

import leadline
from leadline.core.errors import LeadlineError

# Each is a function of the same name in its own module of this package.
COMMANDS = (
    "demo",
    "detect",
    "scan",
    "calibrate",
    "emulate",
    "surface",
    "scour",
    "change",
    "register",
    "info",
    "convert",
    "simulate",
    "dataset",
    "train",
    "evaluate",
)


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
    if arguments is None:  # a process of our own, where searching modules for garbage is wasted
        arguments = sys.argv[1:]
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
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
    print(f"leadline: {message}", file=sys.stderr)
    sys.exit(1)
