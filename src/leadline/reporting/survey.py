"""What the scour and change reports share: tables, and numbers in words."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from leadline.change.estimate import Estimate
from leadline.core.cloud import Frame
from leadline.io.units import unit_name


def interval_text(estimate: Estimate) -> str:
    """Such as "1.52 (1.47 to 1.58)", with the decimals that the interval's width deserves."""
    width = max(estimate.high - estimate.low, 1e-4 * abs(estimate.value), 1e-9)
    decimals = int(np.clip(1 - np.floor(np.log10(width)), 0, 7))
    return "{} ({} to {})".format(*(f"{value:z,.{decimals}f}" for value in estimate))


def frame_text(frame: Frame) -> str:
    crs = frame.crs.name if frame.crs else "the survey's own coordinates"
    unit = unit_name(frame.metres_per_unit)
    return f"Positions are in {crs} ({unit}). Elevations, sizes and volumes are in metres, z up."


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A CSV file. Numbers keep seven significant digits; missing ones are left empty."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:z.7g}"
    return value
