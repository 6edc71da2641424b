"""Naming vertical datums, and telling them apart."""

import re

from leadline.core.cloud import Frame
from leadline.io.crs import vertical_part


def vertical_datum(frame: Frame) -> str:
    """The name of the level that heights count from, or "" if none is known."""
    vertical = vertical_part(frame.crs)
    name = vertical and (vertical.datum.name if vertical.datum else vertical.name)
    return (
        name if name and not re.search(r"(?i)unknown|unspecified", name) else frame.vertical_datum
    )


def differ_in_height(one: Frame, other: Frame) -> bool:
    """Whether two frames name different vertical datums, each in full or by its initials."""
    first, second = _spellings(one), _spellings(other)
    return bool(first and second and not first & second)


def _spellings(frame: Frame) -> set[str]:
    """Such as "northamericanverticaldatum1988" and "navd88"."""
    name = re.sub(
        r"\b(height|depth|of)\b|\(.*\)|(?<!\d)(19|20)(?=\d\d\b)", "", vertical_datum(frame).lower()
    )
    words = re.findall(r"[a-z]+|\d+", name)
    initials = "".join(word if word.isdigit() else word[0] for word in words)
    return {"".join(words), initials if len(words) > 2 else ""} - {""}
