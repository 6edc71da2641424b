"""Where data came from, so that a report can name it."""

from __future__ import annotations

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    """One input of a job. Clouds, streams and fitted beds carry theirs as `origins`.

    Attributes:
        path: the file, or None for data that was made in memory.
        surveyed: the day of the survey, if that is known.
        stamp: the file's size and time of change when it was read.
    """

    path: Path | None = None
    surveyed: date | None = None
    simulated: bool = False
    stamp: tuple[int, int] | None = None

    @classmethod
    def of(cls, path: Path | str, surveyed: date | None = None, simulated: bool = False) -> Origin:
        """A file as it is now. By default its date is a YYYY-MM-DD in its name or its folder's."""
        path = Path(path).resolve()
        surveyed = surveyed or date_in(path.name) or date_in(path.parent.name)
        return cls(path, surveyed, simulated, _stamp(path))

    def sha256(self) -> str | None:
        """The file's checksum, or None if it is no longer as it was read.

        It takes about a second a gigabyte, so it is worked out only when a report asks.
        """
        if self.path is None or not self.path.is_file() or _stamp(self.path) != self.stamp:
            return None
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


SIMULATED = (Origin(simulated=True),)
"""The `origins` of a cloud that the simulator made."""


def date_in(text: str) -> date | None:
    """The first real date written as YYYY-MM-DD.

    >>> date_in("pier-4_2026-03-09.laz")
    datetime.date(2026, 3, 9)
    """
    for written in re.findall(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)", text):
        with suppress(ValueError):
            return date.fromisoformat(written)
    return None


def _stamp(path: Path) -> tuple[int, int]:
    return (facts := path.stat()).st_size, facts.st_mtime_ns
