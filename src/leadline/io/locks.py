"""Locks between runs. The system frees them when a run ends, however it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from leadline.core.errors import LeadlineError

_LOCK = ".leadline-lock"
_held: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())


def locked_folder(folder: Path) -> AbstractContextManager[None]:
    """Keep other runs from a folder for as long as a block lasts. Blocks may nest."""
    return _locked(folder / _LOCK, folder)


def locked_file(path: Path) -> AbstractContextManager[None]:
    """The same for one file, which need not exist yet."""
    return _locked(path.parent / f".{path.name}{_LOCK}", path)


def make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise LeadlineError(f"{folder}: is a file; name a folder for the output.")
    folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def _locked(lock: Path, subject: Path) -> Iterator[None]:
    if (name := lock.resolve()) in _held.get():
        yield
        return
    with _folder_for(lock):
        try:
            descriptor = _take(lock)
        except BlockingIOError as error:
            raise LeadlineError(
                f"{subject}: another run is writing to it; wait for that one, or write elsewhere."
            ) from error
        token = _held.set(_held.get() | {name})
        try:
            yield
        finally:
            _held.reset(token)
            _release(lock, descriptor)


@contextmanager
def _folder_for(file: Path) -> Iterator[None]:
    """Make a file's folders, and afterwards remove those that stayed empty."""
    made = [folder for folder in file.parents if not folder.exists()]
    make_folder(file.parent)
    try:
        yield
    finally:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


if sys.platform == "win32":
    import msvcrt

    def _take(lock: Path) -> int:
        descriptor = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_TEMPORARY)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            os.close(descriptor)
            raise BlockingIOError from error
        return descriptor

    def _release(lock: Path, descriptor: int) -> None:
        os.close(descriptor)  # which deletes a temporary file

else:
    import fcntl

    def _take(lock: Path) -> int:
        descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.fstat(descriptor).st_nlink:  # its last holder has just deleted it
                raise BlockingIOError
        except BlockingIOError:
            os.close(descriptor)
            raise
        except OSError:
            pass  # some network disks have no locks, and must still take results
        return descriptor

    def _release(lock: Path, descriptor: int) -> None:
        lock.unlink(missing_ok=True)
        os.close(descriptor)
