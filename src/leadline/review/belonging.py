"""Whether a reviewed list, and each place that people typed in it, belongs to this survey."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.targets import PointClass, Target, Targets
from leadline.detection.findings import Findings
from leadline.review.entries import Entry, differs
from leadline.review.pairing import RERUN_SLACK, pair_up
from leadline.review.soundings import ACCEPTED, EDGE, soundings_round

MOST_TESTED = 200  # rows of a list that are looked for in the soundings
TOP_ALLOWANCE = 0.25  # metres by which a sounding may rise above a listed top
OUTSKIRTS = 2.0  # metres beyond the soundings that still count as the survey


def is_same_files(entries: Sequence[Entry], findings: Findings) -> bool:
    """Whether a list names one of this survey's files, and has a target within its extent."""
    rows = _detected(entries)
    names = {name for row in rows for name in row.source.split(", ")}
    is_named = not names.isdisjoint(findings.points.source.split(", "))
    return is_named and bool(_inside(Targets(tuple(rows)).xy, findings).any())


def is_this_survey(entries: Sequence[Entry], findings: Findings) -> bool:
    """Whether most of what a list says was detected is here too.

    The soundings are asked, not only the detector, whose model or region may have changed.
    """
    if not (rows := _detected(entries)):
        return True
    pairs = pair_up(rows, findings.targets.rows, RERUN_SLACK)
    if 2 * len(pairs) > len(rows) and is_same_files(entries, findings):
        return True
    rows = rows[:: len(rows) // MOST_TESTED + 1]
    sounded = soundings_round(findings, rows, EDGE, (*ACCEPTED, PointClass.HIGH_NOISE))
    votes = [_stands(rows[n], on.xyz[:, 2]) for n, on in sounded]
    return 2 * sum(votes) > len(votes)


def refuse_swapped(entries: Sequence[Entry], findings: Findings, path: Path) -> None:
    """Stop at a newly typed place that is outside the survey, but inside with x and y swapped."""
    typed = Targets(tuple(entry.left for entry in entries if _is_newly_placed(entry)))
    if not typed:
        return
    for n in np.flatnonzero(
        _inside(typed.xy[:, ::-1], findings) & ~_inside(typed.xy, findings)
    ).tolist():
        x, y = typed.xy[n] / findings.targets.frame.metres_per_unit
        raise LeadlineError(
            f"{path}: the {typed[n].label} at x = {x:.2f}, y = {y:.2f} lies outside the survey, "
            "and would lie inside with x and y swapped; give the easting as x."
        )


def _detected(entries: Sequence[Entry]) -> list[Target]:
    return [entry.written for entry in entries if entry.written.detected_label and not entry.added]


def _inside(xy: Array, findings: Findings) -> Array:
    if not len(findings.points):
        return np.zeros(len(xy), bool)
    low, high = findings.points.extent()[:, :2]
    return ((xy >= low - OUTSKIRTS) & (xy <= high + OUTSKIRTS)).all(axis=1)


def _stands(row: Target, z: Array) -> bool:
    """Whether any sounding on a target's place lies about its top, well clear of its bed."""
    return bool(((z > (row.z_top + row.z_bed) / 2) & (z < row.z_top + TOP_ALLOWANCE)).any())


def _is_newly_placed(entry: Entry) -> bool:
    return "x" in entry.changes and differs("x", entry.left.x, entry.left.as_issued.get("x"))
