"""The conditions of the reading option `where`, such as "confidence>=90 and line=3,4"."""

import re
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.io.points.recorded import field_name
from leadline.io.text.layout import to_number

_CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)([^<>=!]+)")
_ORDERS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


@dataclass(frozen=True)
class Condition:
    """A comparison of one field with a value or, for = and !=, with any of several."""

    field: str
    operator: str
    values: tuple[float, ...]

    def holds(self, column: Array) -> Array:
        if self.operator in _ORDERS:
            return _ORDERS[self.operator](column, self.values[0])
        return np.isin(column, self.values, invert=self.operator == "!=")


def parse_conditions(where: str | None) -> list[Condition]:
    return [_parse(text) for text in re.split(r"(?i)\s+and\s+", where)] if where else []


def comparable(word: str) -> float:
    """A number as itself, and any other word as a checksum, which is enough to test equality."""
    number = to_number(word.strip())
    return crc32(word.strip().lower().encode()) if number is None else number


def _parse(text: str) -> Condition:
    found = _CONDITION.fullmatch(text.strip())
    if not found or (found[2] in _ORDERS and to_number(found[3].strip()) is None):
        raise LeadlineError(
            f'`where=`: {text!r} is not a condition; give one such as "confidence>=90" or '
            '"classification=2,40", and join several with "and".'
        )
    words = [found[3]] if found[2] in _ORDERS else found[3].split(",")
    return Condition(field_name(found[1], ()), found[2], tuple(map(comparable, words)))
