"""The folder that holds a long job's spooled points and finished tiles."""

import hashlib
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from leadline.core.errors import LeadlineError, needing_room
from leadline.tiles.tile import Tile

# Only files with these endings are ever deleted. The first kind outlives a job that fails.
_FINISHED, _SCRATCH = ".leadline-tile", ".leadline-scratch"
_MARKER = "created" + _FINISHED


class WorkFolder:
    """Made on first use, and removed when the job succeeds."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._made: list[Path] | None = None

    def scratch(self) -> Path:
        """A new name for a file that lasts as long as this run."""
        if self._made is None:
            self._made = [each for each in self.path.parents if not each.exists()]
            with needing_room(self.path):
                self.path.mkdir(parents=True, exist_ok=True)
                self._delete(_SCRATCH)  # of a run that was killed
                if not (self.path / _MARKER).exists():
                    (self.path / _MARKER).touch()
        return _new_scratch(self.path)

    def task(self, function: Callable[[Tile], Any], key: object) -> "Task":
        path, pickled = self.scratch(), pickle.dumps(function, protocol=5)
        with needing_room(self.path):
            path.write_bytes(pickled)
        # Results are pickles, so those in a folder that came from elsewhere must never load. No
        # archive or copy can set the time at which the marker was made.
        made = (self.path / _MARKER).stat().st_ctime_ns
        return Task(path, hashlib.sha256(f"{made} {build()} {key!r}".encode() + pickled).digest())

    def close(self, succeeded: bool) -> None:
        self._delete(_SCRATCH)
        if succeeded or len(list(self.path.glob("*" + _FINISHED))) <= 1:
            self._delete(_FINISHED)
            with suppress(OSError):  # it is absent, or holds something else
                for folder in (self.path, *(self._made or ())):
                    folder.rmdir()

    def _delete(self, ending: str) -> None:
        for path in self.path.glob("*" + ending):
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Task:
    """A pickled function whose results are kept under a digest of all that they depend on."""

    path: Path
    digest: bytes

    def __call__(
        self, load: Callable[[], Tile], function: Callable[[Tile], Any] | None = None
    ) -> tuple[Any, bool]:
        """One tile's result, and whether an earlier run had finished it."""
        tile, digest = load(), hashlib.sha256(self.digest)
        for values in (tile.low, tile.high, tile.xyz, tile.rows):
            digest.update(values.data)
        path = self.path.with_name(digest.hexdigest()[:40] + _FINISHED)
        with suppress(FileNotFoundError):
            saved = memoryview(path.read_bytes())
            if hashlib.sha256(saved[32:]).digest() == saved[:32]:  # a power cut can spoil it
                return pickle.loads(saved[32:]), True
        result = (function or _unpickled(self.path))(tile)
        pickled, partial = pickle.dumps(result, protocol=5), _new_scratch(path.parent)
        with needing_room(path.parent):
            partial.write_bytes(hashlib.sha256(pickled).digest() + pickled)
            partial.replace(path)
        return result, False


@cache
def build() -> str:
    """A digest of Leadline's code and shipped model, whatever line ends they were saved with."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted([*root.rglob("*.py"), *root.rglob("*.onnx")], key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def check_worker(path: Path, expected: str) -> None:
    """Run on a worker: refuse unless it has this build, and can see the job's files."""
    if build() != expected:
        raise LeadlineError(
            "--scheduler: a worker runs another version of Leadline; "
            "install the same one on every machine, and restart the workers."
        )
    if not path.is_file():
        raise LeadlineError(
            f"{path.parent}: a worker cannot see this folder; write the output to a shared disk "
            "that has the same path on every machine."
        )


def _new_scratch(folder: Path) -> Path:
    return folder / (secrets.token_hex(8) + _SCRATCH)


@lru_cache(maxsize=1)
def _unpickled(path: Path) -> Any:
    return pickle.loads(path.read_bytes())
