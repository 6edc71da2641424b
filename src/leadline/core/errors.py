"""The one error that users are meant to see."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from types import ModuleType


class LeadlineError(ValueError):
    """A problem that the user can mend, worded as "subject: finding; remedy.".

    Examples:
        >>> import leadline
        >>> leadline.PointCloud([[1, 2]])
        Traceback (most recent call last):
        leadline.core.errors.LeadlineError: points: shape is (1, 2); give an (n, 3) array.
    """


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise LeadlineError(
            f"{module}: cannot be imported ({error}); "
            f'in the Leadline folder, run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def needing_room(place: PathLike[str]) -> Iterator[None]:
    """Word the failure of a write that a full disk or a quota stops."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise LeadlineError(
            f"{place}: the disk has no room left, and earlier results are untouched; "
            "free some space and run the command again, or write to another disk."
        ) from error
