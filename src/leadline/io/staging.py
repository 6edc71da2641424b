"""Writing results so that no survey, earlier result or other run's result is lost.

A command wraps its whole work in `output_folder` or `output_file`, which refuse at once. Whatever
writes does so in `staged_folder` or `staged_file`, which replace all files or none.
"""

import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from leadline.core.errors import LeadlineError, needing_room
from leadline.io.locks import locked_file, locked_folder, make_folder
from leadline.io.pinglogs.reading import is_ping_log

REPORT = "report.html"
# Each of these jobs writes a REPORT, so they cannot share a folder. Their other files tell whose
# it is.
_RESULTS = {
    "change": ("change.csv", "change.tif"),
    "chart": ("chart.pdf", "contours.dxf"),
    "detect": ("targets.csv", "targets.dxf"),
    "monitor": ("series.csv",),
    "scan": ("pings.csv", "surface.tif"),
    "scour": ("scour.csv", "pile-checks.csv"),
}


@contextmanager
def output_folder(folder: Path | str, job: str | None = None) -> Iterator[Path]:
    """Hold a folder for one run. Refuses one that is in use, or has another `job`'s results."""
    folder = Path(folder)
    with needing_room(folder), locked_folder(folder):
        if job in _RESULTS:
            _refuse_other_jobs(folder, job)
        yield folder


@contextmanager
def output_file(
    path: Path | str, inputs: Iterable[Path | str] = (), *, overwrite: bool = True
) -> Iterator[Path]:
    """Hold a file's name for one run. An input or a ping log is refused even with `overwrite`."""
    path = Path(path)
    refuse_overwriting(path, inputs)
    with needing_room(path), locked_file(path):
        if path.is_file() and is_ping_log(path):
            raise LeadlineError(f"{path}: is a ping log; give the output another name.")
        if path.is_file() and not overwrite:
            raise LeadlineError(
                f"{path}: already exists; give the output another name, or `overwrite=True` to "
                "replace it."
            )
        yield path


@contextmanager
def staged_folder(folder: Path, obsolete: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` only if the block succeeds.

    The `obsolete` files are deleted in the same step. The block may still add to that list.
    """
    with output_folder(folder), _staged(folder, obsolete) as scratch:
        yield scratch
        if job := _likeliest_job(scratch):
            _refuse_other_jobs(folder, job)


@contextmanager
def staged_file(path: Path, obsolete: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch path that replaces `path`, as `staged_folder` does with many."""
    with _staged(path.parent, obsolete) as scratch:
        yield scratch / path.name


def refuse_overwriting(target: Path, sources: Iterable[Path | str]) -> None:
    if target.exists() and any(Path(each).exists() and target.samefile(each) for each in sources):
        raise LeadlineError(f"{target}: is also an input; give the output another name.")


def numbered(path: Path, word: str) -> Path:
    """The first unused name like `NAME.word-1.SUFFIX`."""
    names = (path.with_name(f"{path.stem}.{word}-{n}{path.suffix}") for n in count(1))
    return next(name for name in names if not name.exists())


def _share_present(folder: Path, job: str) -> float:
    return sum((folder / name).is_file() for name in _RESULTS[job]) / len(_RESULTS[job])


def _likeliest_job(folder: Path) -> str | None:
    """Whose results a folder holds. One file without a report may be an input, such as a log."""
    job = max(_RESULTS, key=lambda job: _share_present(folder, job))
    share = _share_present(folder, job)
    return job if share == 1 or (share and (folder / REPORT).exists()) else None


def _refuse_other_jobs(folder: Path, job: str) -> None:
    other = _likeliest_job(folder)
    if other and _share_present(folder, other) > _share_present(folder, job):
        raise LeadlineError(
            f"{folder}: holds the results of {other}, and {job} also writes a {REPORT}; "
            "give each job its own folder."
        )


@contextmanager
def _staged(folder: Path, obsolete: Iterable[Path]) -> Iterator[Path]:
    # Not `tempfile`'s folder: on Windows, files keep its owner-only permissions when they leave it.
    scratch = folder / f".partial-{secrets.token_hex(4)}"
    with needing_room(folder):
        make_folder(folder)
        scratch.mkdir()
        try:
            with _blaming_a_full_disk(scratch):
                yield scratch
            files = sorted(filter(Path.is_file, scratch.rglob("*")))
            _commit({folder / file.relative_to(scratch): file for file in files}, obsolete)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _blaming_a_full_disk(scratch: Path) -> Iterator[None]:
    """Most formats' libraries hide why a write failed, so write more to see if the disk is full."""
    try:
        yield
    except LeadlineError:
        raise
    except Exception:
        for path in filter(Path.is_file, scratch.iterdir()):
            with path.open("ab") as file:
                file.write(bytes(65_536))
        raise


def _commit(new: dict[Path, Path], obsolete: Iterable[Path]) -> None:
    """Move each staged file to its destination, undoing every move if one fails."""
    if folder := next(filter(Path.is_dir, new), None):
        raise LeadlineError(f"{folder}: is a folder; move it or write elsewhere.")
    touched = dict.fromkeys([*obsolete, *new])
    # A lone file is replaced in one step, so that not even a power cut leaves it missing.
    earlier = [path for path in touched if path.exists()] if len(touched) > 1 or not new else []
    aside = {path: numbered(path, "replaced") for path in earlier}
    with ExitStack() as undo:
        try:
            for path, kept in aside.items():
                path.rename(kept)
                undo.callback(kept.rename, path)
            for path, file in new.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                file.replace(path)
                undo.callback(path.unlink)
        except PermissionError as error:
            raise LeadlineError(
                f"{path}: cannot be replaced, so no file was changed; close the program that has "
                "it open, or check its permissions."
            ) from error
        undo.pop_all()
    for kept in aside.values():
        kept.unlink()
