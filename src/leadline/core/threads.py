"""Using this machine's cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from itertools import islice
from typing import ParamSpec, TypeVar

from threadpoolctl import threadpool_limits

THREADS = min(os.cpu_count() or 1, 8)  # each holds its own work in memory

Item = TypeVar("Item")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


def one_blas_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For work on small matrices, whose rounding must not vary with the number of cores.

    threadpoolctl's own decorator would hide the function's type.
    """

    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with threadpool_limits(1):
            return function(*args, **kwargs)

    return limited


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, for a function that spends its time in NumPy or SciPy."""
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(function, items)


def ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items, each made on another thread while the one before it is used."""
    rest = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(rest, 1))
        while made := coming.result():
            coming = pool.submit(list, islice(rest, 1))
            yield made.pop()
