"""Units of length, by the names that files and users give them."""

import math
import re

FOOT = 0.3048
US_FOOT = 1200 / 3937

_SPELLINGS = {
    r"m|met(er|re)s?": 1.0,
    r"(int(l|ernational)?)?(ft|feet|foot)": FOOT,
    r"(us(survey)?|survey)(ft|feet|foot)|(ft|feet|foot)us|sft": US_FOOT,
    r"cm|centimet(er|re)s?": 0.01,
    r"mm|millimet(er|re)s?": 0.001,
    r"dm|decimet(er|re)s?": 0.1,
    r"inch(es)?": FOOT / 12,
    r"fathoms?|fm": 6 * FOOT,
}
_NAMES = {"m": 1.0, "ft": FOOT, "us-ft": US_FOOT, "cm": 0.01, "mm": 0.001, "fathoms": 6 * FOOT}


def metres_in(name: str) -> float | None:
    """The length of the unit that `name` spells, or None if it spells none."""
    key = re.sub(r"[\W_]+", "", name.lower())
    return next(
        (size for spelling, size in _SPELLINGS.items() if re.fullmatch(spelling, key)), None
    )


def split_unit(words: list[str]) -> tuple[float | None, list[str]]:
    """The unit that the longest run of these words spells, if any does, and the other words."""
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if size := metres_in("".join(words[start : start + length])):
                return size, words[:start] + words[start + length :]
    return None, words


def unit_name(metres: float) -> str:
    """The short name of a unit, such as "us-ft"."""
    known = (name for name, size in _NAMES.items() if math.isclose(size, metres, rel_tol=1e-8))
    return next(known, f"units of {metres:g} m")


def same_unit(one: float, other: float) -> bool:
    """Whether two units are the same in speech, where "feet" covers both kinds."""
    return math.isclose(one, other, rel_tol=1e-5)
