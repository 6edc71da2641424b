"""How long jobs tell their caller where they are."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and a few words on the current step."""


def silent(done: float, step: str) -> None:
    """Report nothing."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """For a step that takes the whole job from one share to another."""
    return lambda done, step: progress(start + done * (end - start), step)
