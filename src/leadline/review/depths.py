"""Least depths after people have added or moved targets, or judged their doubtful soundings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import PointClass, Review, Target
from leadline.detection.findings import Findings
from leadline.review.decisions import Decided
from leadline.review.entries import DEPTHS, FOOTPRINT, MEASURED, TOP, Cells, differs, edited
from leadline.review.soundings import (
    ACCEPTED,
    EDGE,
    NO_SOUNDINGS,
    Soundings,
    footprint_of,
    soundings_round,
)

SURROUNDINGS = 1.0  # metres round a footprint that show the bed, and stand in if it has no sounding
_MILLIMETRE = 0.001  # to which a list gives depths


@dataclass(frozen=True, eq=False)
class Reviewed:
    """A row of the list, with what the report needs to let people decide again.

    Attributes:
        measured: the target before people's cells were laid over it.
        doubtful: the soundings over its footprint and above its measured top that were classed
            as noise, shoalest first.
    """

    target: Target
    measured: Target
    doubtful: Soundings


def settle_depths(findings: Findings, decided: Sequence[Decided]) -> list[Reviewed]:
    """Measure where people pointed, find the doubtful soundings, and lay people's cells on top."""
    placed = [edited(each.row, each.cells) for each in decided]
    measured = [each.row for each in decided]
    again = [n for n, each in enumerate(decided) if _needs_measuring(each)]
    for i, near in soundings_round(findings, [placed[n] for n in again], SURROUNDINGS, ACCEPTED):
        n = again[i]
        measured[n] = _measure(measured[n], placed[n], near, findings.classes)

    doubtful = [NO_SOUNDINGS] * len(decided)
    for n, noise in soundings_round(findings, placed, EDGE, [PointClass.HIGH_NOISE]):
        top = measured[n].z_top + _MILLIMETRE if measured[n].has_depth else -np.inf
        doubtful[n] = noise[noise.xyz[:, 2] > top].shoalest_first()
    return [_finish(*each) for each in zip(decided, measured, doubtful, strict=True)]


def reviewed_classes(classes: Array, reviewed: Sequence[Reviewed]) -> Array:
    """Each point's class, with the doubtful soundings that people accepted as object."""
    accepted = [
        each.doubtful.rows[each.doubtful.xyz[:, 2] <= each.target.z_top + _MILLIMETRE]
        for each in reviewed
        if each.target.doubtful_review == Review.ACCEPTED
    ]
    if accepted:
        classes = classes.copy()
        classes[np.concatenate(accepted)] = PointClass.OBJECT
    return classes


def _needs_measuring(decided: Decided) -> bool:
    row, cells = decided.row, decided.cells
    is_moved = any(differs(n, cells[n], getattr(row, n)) for n in FOOTPRINT if n in cells)
    # A top without a position is an older release's estimate, which errs deep.
    is_estimate = row.top_xy is None and not (row.detected_label or row.resurvey)
    return is_moved or is_estimate or not row.has_depth


def _measure(row: Target, placed: Target, near: Soundings, classes: Array) -> Target:
    """The depths in a footprint that a person drew. Redrawing never deepens a detected top."""
    reach = footprint_of(placed).reach(near.xyz, EDGE)
    on = near[reach <= max(1, reach.min())].shoalest_first()
    x, y, z = on.xyz[0].tolist()
    if row.has_depth:
        return replace(row, z_top=z, top_x=x, top_y=y) if z > row.z_top else row
    bed = near.xyz[classes[near.rows] == PointClass.BED, 2]
    z_bed = min(float(np.median(bed) if len(bed) else near.xyz[:, 2].min()), z)
    return replace(row, z_top=z, top_x=x, top_y=y, z_bed=z_bed, height=z - z_bed, points=len(on))


def _finish(decided: Decided, measured: Target, doubtful: Soundings) -> Reviewed:
    cells = dict(decided.cells)
    if cells.get("doubtful_review") == Review.ACCEPTED:
        cells = _accepting(cells, measured, doubtful)
    ours = {
        MEASURED + name: getattr(measured, name)
        for name in DEPTHS
        if name not in cells and getattr(measured, name) != getattr(decided.row, name)
    }
    target = replace(
        edited(measured, cells),
        doubtful_points=len(doubtful),
        doubtful_z=float(doubtful.xyz[0, 2]) if doubtful else None,
        as_issued={name: _as_text(cell) for name, cell in sorted((cells | ours).items())},
    )
    return Reviewed(target, measured, doubtful)


def _accepting(cells: Cells, measured: Target, doubtful: Soundings) -> Cells:
    """Accepting can only raise the top: to the sounding that a person chose, or to the shoalest."""
    if "z_top" in cells and (cells["z_top"] > measured.z_top or not measured.has_depth):
        return cells
    cells = {name: cell for name, cell in cells.items() if name not in TOP}
    if doubtful:
        cells["top_x"], cells["top_y"], cells["z_top"] = doubtful.xyz[0].tolist()
    return cells


def _as_text(cell: object) -> str:
    return f"{cell:z.3f}" if isinstance(cell, float) else str(cell)
