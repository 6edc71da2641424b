"""Keeping the parts of a file between passes, so that it is decoded only once."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from leadline.core.errors import needing_room
from leadline.core.stream import Part


class Spill:
    """Parts in a nameless file on the disk that `folder` is on. Not even a crash leaves it."""

    def __init__(self, folder: Path, parts: Iterable[Part]) -> None:
        self._folder = next(each for each in (folder, *folder.absolute().parents) if each.is_dir())
        self._starts = [0]
        self._file: IO[bytes] = TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for part in parts:
            self.append(part)

    def append(self, part: Part) -> None:
        with needing_room(self._folder), open(self._file.fileno(), "wb", closefd=False) as file:
            pickle.dump(part, file, protocol=5)
            self._starts.append(file.tell())

    def __iter__(self) -> Iterator[Part]:
        for start in self._starts[:-1]:
            with open(self._file.fileno(), "rb", closefd=False) as file:
                file.seek(start)
                part = pickle.load(file)
            yield part
