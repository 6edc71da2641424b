"""Adding to a ping log, so that a crash costs at most the ping in flight."""

from __future__ import annotations

import codecs
import csv
import io
import math
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from leadline.core.errors import LeadlineError
from leadline.core.ping import Ping
from leadline.io.locks import locked_file
from leadline.io.pinglogs.reading import (
    COLUMNS,
    LoggedPing,
    ScanSettings,
    as_logged,
    cells,
    read_log,
)
from leadline.io.staging import numbered

SYNC_EVERY_S = 0.1  # every ping of a real rig reaches the disk, without slowing a simulated one


class LogWriter:
    """An open log. `entries` holds the earlier rows, then the new ones."""

    def __init__(self, path: Path, file: BinaryIO, entries: Sequence[LoggedPing]) -> None:
        self.path, self.entries = path, list(entries)
        self._file, self._tidy, self._synced = file, False, 0.0

    def append(
        self,
        ping: Ping,
        asked: tuple[float, float],
        settings: ScanSettings,
        error: float = math.inf,
    ) -> Ping:
        """Write a row at once. Returns the ping as it will read back."""
        if not self._tidy:
            self._make_appendable(marked=not settings.source.isascii())
        number = self.entries[-1].number + 1 if self.entries else 1
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        known = error if math.isfinite(error) else None
        entry = as_logged(LoggedPing(number, ping, asked, now, settings, known))
        self._file.write(_encode([cells(entry)]))
        self._file.flush()
        if time.monotonic() - self._synced > SYNC_EVERY_S:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()
        self.entries.append(entry)
        return entry.ping

    def _make_appendable(self, marked: bool) -> None:
        """Cut off a torn row. A log saved by another program is copied, then written afresh.

        Excel misreads accents in a file that is not `marked` as UTF-8.
        """
        whole = codecs.BOM_UTF8 * marked + _encode([COLUMNS, *map(cells, self.entries)])
        self._file.seek(0)
        found = self._file.read()
        if found.startswith(whole):
            kept = len(whole)
        elif whole.startswith(found):
            kept = len(found)
        else:
            shutil.copy2(self.path, numbered(self.path, "before-resume"))
            kept = 0
        self._file.seek(kept)
        self._file.write(whole[kept:])
        self._file.truncate()
        self._tidy = True


@contextmanager
def open_log(path: Path, resume: bool = False) -> Iterator[LogWriter]:
    """Start a log, never in place of another, or continue one. A new log left empty is removed."""
    if resume and not path.is_file():
        raise LeadlineError(
            f"{path}: is not there to resume; check the folder, or drop `resume=True`."
        )
    with locked_file(path):
        try:
            file: BinaryIO = path.open("r+b") if resume else path.open("x+b")
        except FileExistsError as error:
            raise LeadlineError(
                f"{path}: already holds a scan; add `resume=True` to continue it, or name another "
                "folder."
            ) from error
        try:
            with file:
                yield LogWriter(path, file, read_log(path).entries)
                os.fsync(file.fileno())
        finally:
            if not resume and path.is_file() and not path.stat().st_size:
                path.unlink()


def _encode(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
