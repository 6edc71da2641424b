"""Keeping threads or workers busy without holding too much in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Condition
from typing import Any, TypeVar

POINTS_AT_ONCE = 10_000_000  # in the tiles under way on this machine, unless there is just one
_AHEAD = 3  # tiles under way or waiting to be collected, for each thread

Result = TypeVar("Result")


def on_threads(
    work: Callable[[int], Result], sizes: dict[int, int], threads: int
) -> Iterator[Result]:
    """`work` of each tile's number in turn. `sizes` gives the points that each will load."""
    if len(sizes) == 1:
        yield from map(work, sizes)
        return
    running: list[int] = []
    changed = Condition()

    def paced(number: int) -> Result:
        with changed:
            changed.wait_for(lambda: not running or sum(running) + sizes[number] <= POINTS_AT_ONCE)
            running.append(sizes[number])
        try:
            return work(number)
        finally:
            with changed:
                running.remove(sizes[number])
                changed.notify_all()

    with ThreadPoolExecutor(threads) as pool:
        yield from in_turn(lambda number: pool.submit(paced, number), sizes, lambda: threads)


def in_turn(
    submit: Callable[[int], Any], numbers: Iterable[int], threads: Callable[[], int]
) -> Iterator[Any]:
    """Submit each number a little ahead of need, and yield the futures' results in order."""
    futures: deque[Any] = deque()
    try:
        for number in numbers:
            futures.append(submit(number))
            while futures and len(futures) >= _AHEAD * threads():
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()
