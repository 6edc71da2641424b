"""Numbers in words, with no more digits than they deserve."""

import math

from leadline.core.cloud import Frame
from leadline.io.units import unit_name

UNKNOWN = "not known"
_FINEST = 6  # decimals: a cubic centimetre, which a scan of a tank can resolve


def number(value: float | None, digits: int = 3) -> str:
    """So many significant digits, but every whole one, and never an exponent.

    >>> number(3.5178), number(12345.6), number(-1e-12)
    ('3.52', '12,346', '0')
    """
    if value is None or not math.isfinite(value):
        return UNKNOWN
    return _fixed([value], _decimals(value, digits))[0]


def interval(estimate: tuple[float, float, float]) -> str:
    """A value and the ends of its interval, to two digits of the interval's width.

    >>> interval((1.5213, 1.4671, 1.5808)), interval((0, 0, 0))
    ('1.52 (1.47 to 1.58)', '0 (0 to 0)')
    """
    value, low, high = estimate
    if not math.isfinite(value):
        return UNKNOWN
    if not math.isfinite(high - low):
        return f"{number(value)} ({number(low)} to {number(high)})"
    return "{} ({} to {})".format(*_fixed(list(estimate), _span_decimals(low, high, 2)))


def interval_ends(low: float, high: float) -> list[str]:
    """The ends of a range, to three digits of its width."""
    return _fixed([low, high], _span_decimals(low, high, 3))


def percent(share: float) -> str:
    """A share from 0 to 1, which is never rounded to none or to all.

    >>> percent(0.257), percent(0.001), percent(0.999)
    ('26%', 'under 1%', 'over 99%')
    """
    if not math.isfinite(share):
        return UNKNOWN
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def position(frame: Frame, x: float, y: float) -> str:
    """A place given in metres, in the survey's own unit."""
    return ", ".join(f"{value / frame.metres_per_unit:z.2f}" for value in (x, y))


def frame_text(frame: Frame) -> str:
    """Two sentences on a report's coordinates and units."""
    crs = frame.crs.name if frame.crs else "the survey's own coordinates"
    unit = unit_name(frame.metres_per_unit)
    return f"Positions are in {crs} ({unit}). Elevations, sizes and volumes are in metres, z up."


def _decimals(value: float, digits: int) -> int:
    if value == 0:
        return _FINEST
    return min(max(digits - 1 - math.floor(math.log10(abs(value))), 0), _FINEST)


def _span_decimals(low: float, high: float, digits: int) -> int:
    """However narrow a range is, thousandths or three digits of its ends are enough."""
    return min(_decimals(high - low, digits), max(3, _decimals(max(-low, high), 3)))


def _fixed(values: list[float], decimals: int) -> list[str]:
    if not any(round(value, decimals) for value in values):
        decimals = 0
    return [f"{value:z,.{decimals}f}" for value in values]
