"""Comparing a survey with an earlier survey's target list."""

from dataclasses import replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.targets import (
    GEOMETRIC_LABELS,
    MAY_BE_NOISE,
    PointClass,
    Resurvey,
    Review,
    Target,
    Targets,
)
from leadline.detection.coverage import Visibility, assess_coverage
from leadline.detection.findings import Findings
from leadline.detection.nearby import pairs_within
from leadline.io.targets.frames import in_frame
from leadline.review.pairing import named_alike, neighbours, outgrows, pair_up
from leadline.review.soundings import ACCEPTED, EDGE, footprint_of, soundings_round

SLACK = 0.5  # metres that a centre may differ between surveys, beyond half the object's length
LARGEST_SHIFT = 2.0  # metres between two surveys' positions: IHO Special Order's allowance
SHIFT_AGREEMENT = 0.2  # metres within which targets agree on a shift
LEAST_AGREEING = 3

SURROUNDINGS = 1.0  # metres of bed, round a missing target, to compare its place with
LEAST_SOUNDINGS = 8  # on the place, and round it, to say anything of it
MOST_UNSEEN_SHARE = 0.15
FEWEST_SOLID = 3  # soundings of objects or structures that show a place is not clear
LEAST_SOLID_SHARE = 0.15  # of the soundings on a large thing that is still there
# How far the place stands above its surroundings, as a share of the object's earlier height.
GONE_BELOW, THERE_ABOVE = 0.35, 0.55
MOST_SCATTER = 0.7  # of the soundings there, as such a share; more could hide the object
LOWEST_HEIGHT = 0.1  # metres


def compare_surveys(findings: Findings, earlier: Targets) -> tuple[Targets, list[str]]:
    """Mark each target remaining, new, removed or not seen; also give sentences on how it went.

    A remaining target takes over its earlier ID, decisions and added columns, and a new one has
    no ID yet. One is removed only if its place was seen and nothing stands there.
    """
    found = findings.targets
    before = [row for row in in_frame(earlier, found.frame) if row.resurvey != Resurvey.REMOVED]
    east, north = _common_shift(before, found.rows).tolist()
    before = list(Targets(tuple(before)).moved(lambda xy: np.add(xy, (east, north))))
    pairs = {
        i: j
        for i, j in pair_up(found.rows, before, SLACK).items()
        if before[j].stands or _is_same_false_alarm(found[i], before[j])
    }
    rows = [
        _inherit(row, before[pairs[i]])
        if i in pairs
        else replace(row, id="", resurvey=Resurvey.NEW)
        for i, row in enumerate(found)
    ]
    paired = set(pairs.values())
    missing = [row for j, row in enumerate(before) if j not in paired and row.stands]
    rows += _judge_missing(missing, findings)

    notes = []
    if east or north:
        notes.append(
            f"The targets found again lie {east:+.2f} m in x and {north:+.2f} m in y from their "
            "earlier positions, so the other earlier positions were moved by as much."
        )
    if missing and not pairs and found.frame.crs is None:
        notes.append(
            "No earlier target was found again, and no CRS ties the two surveys together: "
            "check that they share one frame before trusting “removed”."
        )
    return replace(found, rows=tuple(rows)), notes


def _common_shift(before: list[Target], found: tuple[Target, ...]) -> Array:
    """The offset between the surveys that many targets agree on, or zero."""
    offsets = np.array(
        [
            (found[j].x - before[i].x, found[j].y - before[i].y)
            for i, j in neighbours(before, found, LARGEST_SHIFT).tolist()
            if named_alike(before[i], found[j])
        ]
    )
    if len(offsets) < LEAST_AGREEING:
        return np.zeros(2)
    agreeing = pairs_within(offsets, offsets, SHIFT_AGREEMENT)
    support = np.bincount(agreeing[:, 0])
    unmoved = np.count_nonzero(np.hypot(*offsets.T) <= SHIFT_AGREEMENT)
    if support.max() < max(LEAST_AGREEING, 1.5 * unmoved, min(len(before), len(found)) / 3):
        return np.zeros(2)
    return np.median(offsets[agreeing[agreeing[:, 0] == support.argmax(), 1]], 0)


def _is_same_false_alarm(target: Target, rejected: Target) -> bool:
    """Debris may land on a false alarm, and noise that two surveys both show is no noise."""
    is_alike = named_alike(target, rejected) and not outgrows(target, rejected)
    return is_alike and rejected.remark != MAY_BE_NOISE


def _inherit(target: Target, earlier: Target) -> Target:
    decided = earlier.review == Review.ACCEPTED or earlier.label != earlier.detected_label
    return replace(
        target,
        id=earlier.id,
        label=earlier.label if decided else target.label,
        review=earlier.review,
        note=earlier.note,
        extras=earlier.extras,
        resurvey=Resurvey.REMAINING,
    )


def _judge_missing(missing: list[Target], findings: Findings) -> list[Target]:
    """Look at the place where each undetected target used to be."""
    statuses = [Resurvey.NOT_SEEN] * len(missing)
    for n, near in soundings_round(findings, missing, SURROUNDINGS, ACCEPTED):
        statuses[n] = _judge(missing[n], near.xyz, findings.classes[near.rows] == PointClass.BED)
    return [
        replace(row, detected_label="", resurvey=status, as_issued={})
        for row, status in zip(missing, statuses, strict=True)
    ]


def _judge(target: Target, xyz: Array, is_bed: Array) -> Resurvey:
    box = footprint_of(target)
    on = box.reach(xyz, EDGE) <= 1
    if (solid := (on & ~is_bed).sum()) >= FEWEST_SOLID:
        # A large thing may be outlined anew, but a small one may just lie under something else.
        is_large = target.label in GEOMETRIC_LABELS or target.detected_label in GEOMETRIC_LABELS
        is_there = is_large and solid > LEAST_SOLID_SHARE * on.sum()
        return Resurvey.REMAINING if is_there else Resurvey.NOT_SEEN
    xyz, on = xyz[is_bed], on[is_bed]
    around = box.reach(xyz, margin=0.2) > 1
    if min(on.sum(), around.sum()) < LEAST_SOUNDINGS:
        return Resurvey.NOT_SEEN
    height = max(target.height, LOWEST_HEIGHT)
    rise, scatter = _measure_place(xyz - (target.x, target.y, 0), on, around)
    if rise > THERE_ABOVE * height:
        return Resurvey.REMAINING
    if rise > GONE_BELOW * height or scatter > MOST_SCATTER * height:
        return Resurvey.NOT_SEEN
    reach = max(box.length, box.width) / 2 + SURROUNDINGS
    grid = Grid.covering(np.array([[target.x, target.y]]), max(0.05, reach / 100), margin=reach)
    visibility = assess_coverage(xyz, grid).visibility.ravel()[
        box.reach(grid.centres(), grid.cell) <= 1
    ]
    is_seen = np.mean(visibility == Visibility.UNSEEN) <= MOST_UNSEEN_SHARE
    return Resurvey.REMOVED if is_seen else Resurvey.NOT_SEEN


def _measure_place(xyz: Array, on: Array, around: Array) -> tuple[float, float]:
    """How much higher the top tenth of soundings lies on the place than round it, and the spread
    of the middle eight tenths on it, slope aside."""
    design = np.column_stack([xyz[:, :2], np.ones(len(xyz))])
    height = xyz[:, 2] - design @ np.linalg.lstsq(design[around], xyz[around, 2])[0]
    low, high = np.quantile(height[on], [0.1, 0.9])
    return float(high - np.quantile(height[around], 0.9)), float(high - low)
