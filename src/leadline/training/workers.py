"""Simulating scenes and drawing batches on every core."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from torch.utils.data import DataLoader

CORES = os.cpu_count() or 1

Result = TypeVar("Result")


def in_workers(
    function: Callable[[Any], Result], items: Sequence, count: int, pinned: bool = False
) -> Iterator[Result]:
    """As `map`, on so many forked processes, which share this one's scenes without copying them.

    Only Linux forks safely, so elsewhere this process does the work.

    Args:
        pinned: whether the results are tensors that are bound for a GPU.
    """
    count = count if sys.platform == "linux" and min(count, len(items)) > 1 else 0
    yield from DataLoader(
        items,  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=function,
        num_workers=count,
        pin_memory=pinned,
        multiprocessing_context="fork" if count else None,
    )
