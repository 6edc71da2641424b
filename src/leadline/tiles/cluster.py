"""Running tiles on a Dask cluster. Nothing else imports Dask."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from leadline.core.errors import LeadlineError, require
from leadline.tiles.tile import Tile
from leadline.tiles.workfolder import Task, build, check_worker

CONNECT_SECONDS = 10
WORKER_SECONDS = 60  # to wait for the first worker


class Cluster:
    """A connection to a scheduler."""

    def __init__(self, address: str) -> None:
        self._address, self._dask = address, require("distributed", "cluster")
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LeadlineError(
                f"--scheduler: no Dask scheduler answers at {address!r}; "
                "give the address that `dask scheduler` printed, such as tcp://10.0.0.5:8786."
            ) from error

    def threads(self) -> int:
        """How many tiles the workers can run at once."""
        return sum(self._client.nthreads().values())

    def submit(self, task: Task, load: Callable[[], Tile]) -> Any:
        return self._client.submit(_on_worker, task, load, build(), pure=False)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Wait for a worker, and word the ways in which a cluster fails."""
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise LeadlineError(
                f"{self._address}: has no workers; start one with `dask worker {self._address}`."
            ) from error
        yield

    def close(self) -> None:
        self._client.close()


def _on_worker(task: Task, load: Callable[[], Tile], expected: str) -> tuple[Any, bool]:
    check_worker(task.path, expected)
    return task(load)
