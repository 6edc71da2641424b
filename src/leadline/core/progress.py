"""How long jobs tell their caller where they are."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and a few words on the current step."""


def silent(done: float, step: str) -> None:
    """Report nothing."""
