"""Keeping the parts of a file between passes, so that it is decoded only once."""

import pickle
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import IO

from leadline.core.errors import needing_room
from leadline.core.stream import Part


class Spill:
    """Parts in a nameless file on the disk that `folder` is on. Not even a crash leaves it."""

    def __init__(self, folder: Path, parts: Iterable[Part]) -> None:
        self._folder = next(each for each in (folder, *folder.absolute().parents) if each.is_dir())
        self._starts, self._lock = [0], Lock()
        self._file: IO[bytes] = TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for part in parts:
            self.append(part)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> Part:
        with self._at(self._starts[range(len(self))[number]], "rb") as file:
            return pickle.load(file)

    def __iter__(self) -> Iterator[Part]:
        return (self[number] for number in range(len(self)))

    def append(self, part: Part) -> None:
        with needing_room(self._folder), self._at(self._starts[-1], "wb") as file:
            pickle.dump(part, file, protocol=5)
            self._starts.append(file.tell())

    @contextmanager
    def _at(self, position: int, mode: str) -> Iterator[IO[bytes]]:
        with self._lock, open(self._file.fileno(), mode, closefd=False) as file:
            file.seek(position)
            yield file
