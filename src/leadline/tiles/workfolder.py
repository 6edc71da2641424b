"""The folder that holds a long job's spooled points and finished tiles.

Results are pickles, and loading a pickle can run code. So each is signed with a key that nobody
can know who only sends a folder, or shares its disk.
"""

import hashlib
import hmac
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

WORK = ".leadline-work"  # what commands call the folder
# Only files with these endings are ever deleted. The first kind outlives a job that fails.
_FINISHED, _SCRATCH = ".leadline-tile", ".leadline-scratch"
_KEY = "key" + _FINISHED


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

    def task(self, function: Callable[[Tile], Any], key: object) -> "Task":
        path, pickled = self.scratch(), pickle.dumps(function, protocol=5)
        with needing_room(self.path):
            secret = _sign(self._secret(), f"{build()} {key!r}".encode() + pickled)
            _save(path, pickled, secret)
        return Task(path, secret)

    def close(self, succeeded: bool) -> None:
        used = any(self.path.glob("*.leadline-*"))
        self._delete(_SCRATCH)
        if succeeded or len(list(self.path.glob("*" + _FINISHED))) <= 1:
            self._delete(_FINISHED)
            with suppress(OSError):  # it holds something else
                for folder in self._made or [self.path] * used:
                    folder.rmdir()

    def _secret(self) -> bytes:
        """A private file's random bytes, with what no copy or archive of it can keep."""
        kept, new = self.path / _KEY, self.scratch()
        new.touch(0o600, exist_ok=False)
        new.write_bytes(secrets.token_bytes(32))
        if not kept.exists() or kept.lstat().st_uid != new.stat().st_uid:
            new.replace(kept)
        facts = kept.lstat()
        return kept.read_bytes() + f"{facts.st_ino} {facts.st_ctime_ns}".encode()

    def _delete(self, ending: str) -> None:
        for path in self.path.glob("*" + ending):
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Task:
    """A pickled function whose results are kept under a digest of all that they depend on."""

    path: Path
    secret: bytes

    def __call__(
        self, tile: Tile, function: Callable[[Tile], Any] | None = None
    ) -> tuple[Any, bool]:
        """One tile's result, and whether an earlier run had finished it."""
        digest = hashlib.sha256(self.secret)
        for values in (tile.low, tile.high, tile.xyz, tile.rows):
            digest.update(values.ravel().data)
        secret = digest.digest()
        path = self.path.with_name(_sign(secret, b"name").hex()[:32] + _FINISHED)
        with suppress(FileNotFoundError, _Spoilt):
            return _load(path, secret), True
        result = (function or _function_of(self))(tile)
        with needing_room(path.parent):
            _save(path, pickle.dumps(result, protocol=5), secret)
        return result, False


@cache
def build() -> str:
    """A digest of Leadline's code and shipped model, whatever line ends they were saved with."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted([*root.rglob("*.py"), *root.rglob("*.onnx")], key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


class _Spoilt(LeadlineError):
    """A file is not as it was written."""


def _sign(secret: bytes, data: bytes | memoryview) -> bytes:
    return hmac.digest(secret, data, "sha256")


def _save(path: Path, pickled: bytes, secret: bytes) -> None:
    partial = _new_scratch(path.parent)
    with partial.open("wb") as file:
        file.writelines([_sign(secret, pickled), pickled])
    partial.replace(path)


def _load(path: Path, secret: bytes) -> Any:
    saved = memoryview(path.read_bytes())
    if not hmac.compare_digest(_sign(secret, saved[32:]), saved[:32]):
        raise _Spoilt(f"{path}: has changed since it was written; run the command again.")
    return pickle.loads(saved[32:])


def _new_scratch(folder: Path) -> Path:
    return folder / (secrets.token_hex(8) + _SCRATCH)


@lru_cache(maxsize=1)
def _function_of(task: Task) -> Any:
    return _load(task.path, task.secret)
