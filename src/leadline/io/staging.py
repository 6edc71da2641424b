"""Writing results so that a failure leaves the earlier ones whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from leadline.core.errors import LeadlineError, needing_room


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds."""
    if folder.exists() and not folder.is_dir():
        raise LeadlineError(f"{folder}: is a file; name a folder for the output.")
    folder.mkdir(parents=True, exist_ok=True)
    with needing_room(folder), TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
        try:
            yield Path(scratch)
        except LeadlineError:
            raise
        except Exception:
            _write_more(Path(scratch))
            raise
        moves = {
            file: folder / file.relative_to(scratch)
            for file in Path(scratch).rglob("*")
            if file.is_file()
        }
        for destination in moves.values():
            if destination.is_dir():
                raise LeadlineError(f"{destination}: is a folder; move it or write elsewhere.")
        for file, destination in moves.items():
            destination.parent.mkdir(parents=True, exist_ok=True)
            file.replace(destination)


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    with staged_folder(path.parent) as scratch:
        yield scratch / path.name


def _write_more(scratch: Path) -> None:
    """Most formats' libraries hide why a write failed. If the disk is full, this says so."""
    for path in filter(Path.is_file, scratch.iterdir()):
        with path.open("ab") as file:
            file.write(bytes(65_536))
