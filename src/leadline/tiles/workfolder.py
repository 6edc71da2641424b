"""The folder that holds a long job's spooled points and finished tiles."""

import hashlib
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from leadline.core.errors import needing_room
from leadline.tiles.archive import DamagedError, UnstorableError, load, save
from leadline.tiles.tile import Tile

WORK = ".leadline-work"  # what commands call the folder
# Only files with these endings are ever deleted. The first kind outlives a job that fails.
_FINISHED, _SCRATCH = ".leadline-tile", ".leadline-scratch"


class WorkFolder:
    """Made on first use, and removed when the job succeeds."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._made: list[Path] | None = None

    def scratch(self) -> Path:
        """A new name for a file that lasts as long as this run."""
        if self._made is None:
            self._made = [each for each in (self.path, *self.path.parents) if not each.exists()]
            with needing_room(self.path):
                self.path.mkdir(parents=True, exist_ok=True)
            self._delete(_SCRATCH)  # of a run that was killed
        return _new_scratch(self.path)

    def cache(self, function: Callable[[Tile], Any], key: object) -> "TileCache":
        marker = self.scratch()
        with needing_room(self.path):
            marker.touch()
        facts = f"{build()} {key!r}".encode() + pickle.dumps(function, protocol=5)  # never loaded
        return TileCache(marker, hashlib.sha256(facts).digest())

    def close(self, succeeded: bool) -> None:
        used = any(self.path.glob("*.leadline-*"))
        self._delete(_SCRATCH)
        if succeeded or not any(self.path.glob("*" + _FINISHED)):
            self._delete(_FINISHED)
            with suppress(OSError):  # it holds something else
                for folder in self._made or [self.path] * used:
                    folder.rmdir()

    def _delete(self, ending: str) -> None:
        for path in self.path.glob("*" + ending):
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class TileCache:
    """One function's results, each kept under a digest of all that it depends on.

    Attributes:
        marker: a file of this run, by which a worker knows that it sees the same folder.
    """

    marker: Path
    fingerprint: bytes

    def result(self, function: Callable[[Tile], Any], tile: Tile) -> tuple[Any, bool]:
        """One tile's result, and whether an earlier run had finished it."""
        digest = hashlib.sha256(self.fingerprint)
        for values in (tile.low, tile.high, tile.xyz, tile.rows):
            digest.update(values.ravel().data)
        label = digest.hexdigest()[:32]
        path = self.marker.with_name(label + _FINISHED)
        with suppress(FileNotFoundError, DamagedError), path.open("rb") as file:
            return load(file, label), True
        result, partial = function(tile), _new_scratch(path.parent)
        with needing_room(path.parent), suppress(UnstorableError):
            with partial.open("wb") as out:
                save(out, result, label)
            partial.replace(path)
        return result, False


@cache
def build() -> str:
    """A digest of Leadline's code and shipped model, whatever line ends they were saved with."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted([*root.rglob("*.py"), *root.rglob("*.onnx")], key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _new_scratch(folder: Path) -> Path:
    return folder / (secrets.token_hex(8) + _SCRATCH)
