"""Telling what people did to a target list from what Leadline wrote in it.

The *ledger* holds each target as the detector last gave it, so whatever differs in a reviewed list
is a person's doing. A row's `as_issued` holds what people had done before this copy was made, so
whatever differs from that is new, and that includes taking a decision back.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from leadline.core.errors import LeadlineError
from leadline.core.targets import Review, Target, Targets
from leadline.io.targets.frames import in_frame
from leadline.review.pairing import RERUN_SLACK, cheapest_first, neighbours, pair_up

FOOTPRINT = ("x", "y", "length", "width", "heading_deg")
TOP = ("z_top", "top_x", "top_y")
DEPTHS = ("z_top", "z_bed", "height")
# A spreadsheet may save two decimals where we wrote three: smaller changes are no corrections.
ROUNDING = {**dict.fromkeys((*FOOTPRINT, *TOP, *DEPTHS), 0.006), "heading_deg": 0.51}
_DECIDED = ("id", "label", "review", "note", "resurvey", "doubtful_review")
# Prefixes of names: for people's own columns, and for depths measured where people pointed.
COLUMN, MEASURED = "column.", "measured."

Cells = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """A row as Leadline wrote it and as people left it.

    Attributes:
        vouched: the cells that count as people's although nothing shows that they were changed.
        added: whether the row is wholly theirs.
    """

    written: Target
    left: Target
    vouched: frozenset[str] = field(default_factory=frozenset)
    added: bool = False
    deleted: bool = False

    @cached_property
    def changes(self) -> Cells:
        """All the cells that people have set."""
        cells = editable(self.left)
        names = self._differing(editable(self.written)) | self.vouched
        if "review" in names and self.left.review == Review.ACCEPTED:
            names.add("label")
        if names & {"x", "y"}:
            names |= {"x", "y"}
        return {name: cell for name, cell in cells.items() if name in names}

    @cached_property
    def news(self) -> set[str]:
        """The cells that people set, or put back, in this copy of the list."""
        names = self._differing({**editable(self.written), **self.left.as_issued})
        if "review" in names and self.left.review == Review.ACCEPTED:
            names.add("label")
        return names.union(*(group for group in (("x", "y"), TOP) if names.intersection(group)))

    def _differing(self, before: Cells) -> set[str]:
        cells = editable(self.left).items()
        return {name for name, cell in cells if differs(name, cell, before.get(name, ""))}


def editable(row: Target) -> Cells:
    """The cells that people may set, by name."""
    own = {name: getattr(row, name) for name in (*_DECIDED, *ROUNDING)}
    return own | {COLUMN + name: cell for name, cell in row.extras.items()}


def edited(row: Target, cells: Cells) -> Target:
    """A row with some of its `editable` cells replaced."""
    if not cells:
        return row
    extras = {name[len(COLUMN) :]: cell for name, cell in cells.items() if name.startswith(COLUMN)}
    own = {name: cell for name, cell in cells.items() if not name.startswith(COLUMN)}
    return replace(row, **own, extras={**row.extras, **extras})


def differs(name: str, one: Any, other: Any) -> bool:
    """Whether two values of a cell differ by more than rounding. Numbers may come as text."""
    if name in ROUNDING:
        with suppress(ValueError):
            return abs(float(one or 0) - float(other or 0)) > ROUNDING[name]
    return bool(one != other)


def find_entries(listed: Targets, ledger: Targets) -> list[Entry]:
    """Set each row of a reviewed list beside its original. A deleted row counts as rejected."""
    latest = ledger[0].run if ledger else None
    originals, tops = _originals(listed, ledger), {row.z_top for row in ledger}
    entries = []
    for i, row in enumerate(map(_as_typed, listed)):
        if i in originals:
            entries.append(_with_original(row, ledger[originals[i]]))
        elif row.run == latest or not (row.run or _is_listed_by_leadline(row)):
            is_copied = row.points and row.z_top in tops  # Its depths are another place's.
            entries.append(_without_original(_blank(row, DEPTHS) if is_copied else row, added=True))
        else:
            entries.append(_without_original(row, added=False))
    if any(row.run == latest and _is_listed_by_leadline(row) for row in listed):
        kept = set(originals.values())
        deleted = (row for j, row in enumerate(ledger) if row.run == latest and j not in kept)
        entries += [
            Entry(row, replace(row, review=Review.REJECTED), deleted=True) for row in deleted
        ]
    return entries


def bring_to(found: Targets, entries: list[Entry], listed: Targets) -> list[Entry]:
    """Put a list's entries in the frame of a new run.

    A changed frame means either the same places in other coordinates or, when the CRS or the unit
    was corrected, the same coordinates read anew. The one that fits better is taken.
    """
    if listed.frame == found.frame:
        return entries
    both = Targets(tuple(row for e in entries for row in (e.written, e.left)), listed.frame)
    scale = found.frame.metres_per_unit / listed.frame.metres_per_unit
    choices = [both.moved(lambda xy: xy * scale).rows]
    with suppress(LeadlineError):  # A wrong CRS may put the places where the new one has none.
        choices.insert(0, in_frame(both, found.frame).rows)
    rows = max(choices, key=lambda moved: len(pair_up(moved[::2], found.rows, RERUN_SLACK)))
    return [replace(e, written=rows[2 * i], left=rows[2 * i + 1]) for i, e in enumerate(entries)]


def _is_listed_by_leadline(row: Target) -> bool:
    return bool(row.detected_label or row.resurvey)


def _originals(listed: Targets, ledger: Targets) -> dict[int, int]:
    """The ledger's index for each listed row: by its place, or by its ID if it was moved."""
    by_id = {(row.id, row.run): j for j, row in enumerate(ledger)}
    moved = [
        (2, i, by_id[row.id, row.run]) for i, row in enumerate(listed) if (row.id, row.run) in by_id
    ]
    in_place = [
        (int(listed[i].id != ledger[j].id), i, j)
        for i, j in neighbours(listed.rows, ledger.rows, 2 * ROUNDING["x"]).tolist()
        if listed[i].run == ledger[j].run
    ]
    return cheapest_first(in_place + moved)


def _blank(row: Target, names: tuple[str, ...]) -> Target:
    cells: Cells = dict.fromkeys(names, 0.0)
    return edited(row, cells | {"top_x": None, "top_y": None} if "z_top" in names else cells)


def _as_typed(row: Target) -> Target:
    """Empty the depths that Leadline measured, or that rest on a decision since taken back."""
    issued = row.as_issued
    ours = {name: issued.get(MEASURED + name) for name in DEPTHS}
    if issued.get("doubtful_review") == Review.ACCEPTED != row.doubtful_review:
        ours["z_top"] = ours["z_top"] or issued.get("z_top")
    names = tuple(n for n, cell in ours.items() if cell and not differs(n, getattr(row, n), cell))
    return _blank(row, names if row.z_top else (*names, "z_top"))


def _with_original(row: Target, original: Target) -> Entry:
    """An emptied cell, or a deleted column, is no correction."""
    blank = (name for name in ("id", "resurvey", *ROUNDING) if not getattr(row, name))
    return Entry(original, edited(row, {name: getattr(original, name) for name in blank}))


def _without_original(row: Target, added: bool) -> Entry:
    """With nothing to compare, an added, carried or accepted row is right in every measure."""
    is_vouched_for = added or row.review == Review.ACCEPTED or not _is_listed_by_leadline(row)
    vouched = {n for n in ROUNDING if getattr(row, n) and (is_vouched_for or n in row.as_issued)}
    vouched |= {"label", "x", "y"} if is_vouched_for else set()
    written = replace(
        row,
        x=float(row.as_issued.get("x", row.x)),
        y=float(row.as_issued.get("y", row.y)),
        label=row.label if added else row.detected_label or row.label,
        review=Review.UNREVIEWED,
        doubtful_review=Review.UNREVIEWED,
        note="",
        extras={},
        as_issued={},
    )
    if added:
        written = replace(_blank(written, DEPTHS), points=0, run="")
    return Entry(written, row, frozenset(vouched), added)
