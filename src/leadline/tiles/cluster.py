"""Running tiles on a Dask cluster. Nothing else imports Dask."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from leadline.core.errors import LeadlineError, require
from leadline.tiles.tile import Tile
from leadline.tiles.workfolder import TileCache, build

CONNECT_SECONDS = 10.0
WORKER_SECONDS = 60.0  # to wait for a worker, whenever there is none
_AGAIN = "run the command again, and it resumes from the finished tiles"
_SAME_VERSION = "install the same Leadline for the scheduler and every worker, and restart them"


class Cluster:
    """A connection to a scheduler."""

    def __init__(self, address: str) -> None:
        self._address, self._dask = address, require("distributed", "cluster")
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise LeadlineError(
                f"`scheduler=`: cannot connect to {address!r} ({error}); give the address that "
                "`dask scheduler` printed, and for tls:// its certificate."
            ) from error

    def threads(self) -> int:
        """How many tiles the workers can run at once. Waits for a worker."""
        with self._worded():
            try:
                self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError as error:
                raise LeadlineError(
                    f"{self._address}: has no workers; start one with `dask worker`, then {_AGAIN}."
                ) from error
            return sum(self._client.nthreads().values())

    def send(self, function: Callable[[Tile], Any]) -> Any:
        """A handle on the function, so that it travels once and not with every tile."""
        with self._worded():
            return self._client.submit(pickle.loads, pickle.dumps(function), pure=False)

    def submit(self, cache: TileCache, sent: Any, load: Callable[[], Tile]) -> "_Pending":
        with self._worded():
            future = self._client.submit(_on_worker, cache, sent, load, build(), pure=False)
        return _Pending(self, future)

    def close(self) -> None:
        # Dask logs a traceback if it was still trying to reach a scheduler that has gone.
        with self._dask.utils.silence_logging_cmgr(logging.CRITICAL):
            self._client.close()

    @contextmanager
    def _worded(
        self, lost: tuple[type[Exception], ...] = (OSError, CancelledError)
    ) -> Iterator[None]:
        """Say why the cluster failed. The errors in `lost` mean that the connection did."""
        try:
            yield
        except self._dask.KilledWorker as error:
            raise LeadlineError(
                f"{self._address}: one tile has killed several workers, most likely for want of "
                f"memory; start them with fewer threads or a higher memory limit, then {_AGAIN}."
            ) from error
        except Exception as error:
            if self._client.status != "running" or isinstance(error, lost):
                raise LeadlineError(
                    f"{self._address}: the scheduler has gone; restart it, then {_AGAIN}."
                ) from error
            if isinstance(error, ImportError) or "deserializ" in str(error):
                raise LeadlineError(
                    f"{self._address}: cannot load Leadline's tasks; {_SAME_VERSION}."
                ) from error
            raise


@dataclass(frozen=True)
class _Pending:
    """A tile under way. If its worker dies, Dask gives it to another."""

    cluster: Cluster
    future: Any

    def result(self) -> tuple[Any, bool]:
        with self.cluster._worded():
            while self.future.status != "error":
                with suppress(TimeoutError):
                    return self.future.result(timeout=WORKER_SECONDS)
                self.cluster.threads()  # refuses if none is left
        with self.cluster._worded(lost=()):
            return self.future.result()  # raises what the tile did

    def cancel(self) -> None:
        self.future.release()


def _on_worker(
    cache: TileCache, function: Callable[[Tile], Any], load: Callable[[], Tile], expected: str
) -> tuple[Any, bool]:
    if build() != expected:
        raise LeadlineError(f"`scheduler=`: a worker runs another version; {_SAME_VERSION}.")
    if not cache.marker.is_file():
        raise LeadlineError(
            f"{cache.marker.parent}: a worker cannot see this folder; write the output to a shared "
            "disk that has the same path on every machine."
        )
    return cache.result(function, load())
