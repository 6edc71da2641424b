"""Names for array types in annotations."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Rng: TypeAlias = np.random.Generator


def chunks(count: int, size: int = 16_384) -> Iterator[slice]:
    """Slices to work on one at a time, so that the working arrays stay in the cache."""
    return (slice(first, first + size) for first in range(0, count, size))
