"""Locks between runs. The system frees them when a run ends, however it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from leadline.core.errors import LeadlineError

LOCK = ".leadline-lock"
_held: ContextVar[frozenset[Path]] = ContextVar("held", default=frozenset())


@contextmanager
def locked(lock: Path, subject: Path) -> Iterator[None]:
    """Keep other runs from `subject` by a file that lasts as long as the block. Blocks may nest."""
    if (lock := lock.resolve()) in _held.get():
        yield
        return
    with _folder_for(lock):
        try:
            descriptor = _take(lock)
        except BlockingIOError as error:
            raise LeadlineError(
                f"{subject}: another run is writing to it; wait for that one, or write elsewhere."
            ) from error
        token = _held.set(_held.get() | {lock})
        try:
            yield
        finally:
            _held.reset(token)
            _release(lock, descriptor)


@contextmanager
def _folder_for(file: Path) -> Iterator[None]:
    """Make a file's folders, and afterwards remove those that stayed empty."""
    made = [folder for folder in file.parents if not folder.exists()]
    file.parent.mkdir(parents=True, exist_ok=True)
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
