"""Carrying people's work on a target list into the next run's list.

It is a three-way merge. The *ledger* holds each target as Leadline last listed it, so whatever
differs in the reviewed list is a person's doing, and is laid over the new run's result.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from leadline.core.errors import LeadlineError
from leadline.core.targets import Resurvey, Review, Target, Targets
from leadline.io.targets.frames import in_frame
from leadline.review.pairing import cheapest_first, neighbours, pair_up

RERUN_SLACK = 0.1  # metres; the soundings are the same, so a centre hardly moves
# A spreadsheet may save two decimals where we wrote three: smaller changes are no corrections.
_ROUNDING = {
    **dict.fromkeys(("x", "y", "z_top", "z_bed", "length", "width", "height"), 0.006),
    "heading_deg": 0.51,
}
_DECIDED = ("id", "label", "review", "note", "resurvey")


@dataclass(frozen=True)
class Entry:
    """A row as Leadline wrote it and as people left it. `added` rows are wholly theirs."""

    written: Target
    left: Target
    added: bool = False
    deleted: bool = False

    @property
    def changes(self) -> dict[str, Any]:
        """The fields that people set, but for their own columns."""
        before, after = vars(self.written), vars(self.left)
        names = [name for name in _DECIDED if after[name] != before[name]]
        names += [
            name for name, step in _ROUNDING.items() if abs(after[name] - before[name]) > step
        ]
        if self.added:
            names += ["label", "x", "y", *(name for name in _ROUNDING if after[name])]
        if "review" in names and self.left.review == Review.ACCEPTED:
            names.append("label")
        if "x" in names or "y" in names:
            names += ["x", "y"]
        if "z_top" in names:
            names += ["top_x", "top_y"]
        return {name: after[name] for name in names}

    @property
    def extras(self) -> dict[str, str]:
        """The cells that people filled in or changed, in their own columns."""
        before = self.written.extras
        return {
            name: cell for name, cell in self.left.extras.items() if cell != before.get(name, "")
        }

    @property
    def touched(self) -> bool:
        return bool(self.changes or self.extras)


def stamp(found: Targets, source: str) -> Targets:
    """Record the detector's own label, and the survey's name, on each of its targets."""
    rows = (replace(target, detected_label=target.label, source=source) for target in found)
    return replace(found, rows=tuple(rows))


def find_entries(listed: Targets, ledger: Targets) -> list[Entry]:
    """Set each row of a reviewed list beside its original. A deleted row counts as rejected."""
    latest = ledger[0].run if ledger else None
    originals = _originals(listed, ledger)
    entries = [
        _with_original(row, ledger[originals[i]])
        if i in originals
        else _without_original(row, added=row.run == latest or not _is_listed_by_leadline(row))
        for i, row in enumerate(listed)
    ]
    if any(row.run == latest and _is_listed_by_leadline(row) for row in listed):
        kept = set(originals.values())
        deleted = (row for j, row in enumerate(ledger) if row.run == latest and j not in kept)
        entries += [
            Entry(row, replace(row, review=Review.REJECTED), deleted=True) for row in deleted
        ]
    return entries


def bring_to(found: Targets, entries: list[Entry], listed: Targets) -> list[Entry]:
    """Put a list's entries in the frame of a new run.

    A changed frame means either the same places in other coordinates or, when `--crs` or
    `--units` was corrected, the same coordinates read anew. The one that fits better is taken.
    """
    if listed.frame == found.frame:
        return entries
    rows = tuple(row for entry in entries for row in (entry.written, entry.left))
    scale = found.frame.metres_per_unit / listed.frame.metres_per_unit
    choices = [Targets(rows).moved(lambda xy: xy * scale).rows]
    with suppress(LeadlineError):  # A wrong CRS may put the places where the new one has none.
        choices.insert(0, in_frame(Targets(rows, listed.frame), found.frame).rows)
    rows = max(choices, key=lambda moved: len(pair_up(moved[::2], found.rows, RERUN_SLACK)))
    return [replace(e, written=rows[2 * i], left=rows[2 * i + 1]) for i, e in enumerate(entries)]


def is_other_survey(entries: list[Entry], found: Targets, source: str) -> bool:
    """Whether a list came from other files, and most of its targets are not in these."""
    detected = [entry.written for entry in entries if entry.written.detected_label]
    names = {name for row in detected for name in row.source.split(", ")}
    if not names or names & set(source.split(", ")):
        return False
    return 2 * len(pair_up(detected, found.rows, RERUN_SLACK)) < len(detected)


def carry_review(
    found: Targets,
    lists: Sequence[list[Entry]],
    ledger: Sequence[Target] = (),
    reserved: Iterable[str] = (),
) -> tuple[Targets, Targets]:
    """The new list, with the earlier IDs and all that people did, and the new ledger.

    Args:
        found: this run's targets. One with a `reserved` ID, from an earlier survey, keeps it.
        lists: the entries of each reviewed list. Where two decide one thing, the later wins.
    """
    run = _fingerprint(found)
    rows = [replace(target, run=run) for target in found]
    histories = _gather(rows, lists)
    known = [*ledger, *(row for entries in lists for e in entries for row in (e.written, e.left))]
    ids = _identify(rows, histories, ledger, {row.id for row in known}, set(reserved))
    rows = [replace(row, id=name) for row, name in zip(rows, ids, strict=True)]

    columns = {name: "" for entries in lists for entry in entries for name in entry.left.extras}
    merged = (_overlay(row, history, columns) for row, history in zip(rows, histories, strict=True))
    current = set(ids[: len(found)])
    ledger = (*rows[: len(found)], *(row for row in ledger if row.id not in current))
    return replace(found, rows=tuple(merged)), replace(found, rows=ledger)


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
        for i, j in neighbours(listed.rows, ledger.rows, 2 * _ROUNDING["x"]).tolist()
        if listed[i].run == ledger[j].run
    ]
    return cheapest_first(in_place + moved)


def _with_original(row: Target, original: Target) -> Entry:
    """An emptied cell, or a deleted column, is no correction."""
    cells = vars(original)
    blank = {name: cells[name] for name in ("id", "resurvey", *_ROUNDING) if not getattr(row, name)}
    return Entry(original, replace(row, **blank))


def _without_original(row: Target, added: bool) -> Entry:
    """With nothing to compare, an accepted row is taken to be right in every measure."""
    label = row.label if added else row.detected_label or row.label
    written = replace(row, label=label, review=Review.UNREVIEWED, note="", extras={})
    return Entry(written, row, added or row.review == Review.ACCEPTED)


def _fingerprint(found: Targets) -> str:
    text = "".join(f"{t.label}{t.x:z.3f}{t.y:z.3f}{t.length:.3f}{t.resurvey}" for t in found)
    return f"r{zlib.crc32(text.encode()):08x}"


def _gather(rows: list[Target], lists: Sequence[list[Entry]]) -> list[list[Entry]]:
    """Each row's entries. Those that people touched but this run missed are added to `rows`."""
    histories: list[list[Entry]] = [[] for _ in rows]
    for entries in lists:
        pairs = pair_up([entry.written for entry in entries], rows, RERUN_SLACK)
        for i, entry in enumerate(entries):
            if i in pairs:
                histories[pairs[i]].append(entry)
            elif entry.touched:
                missed = replace(
                    entry.left, id="", detected_label="", resurvey=Resurvey.NOT_COMPARED
                )
                rows.append(replace(missed, run="" if entry.added else missed.run))
                histories.append([entry])
    return histories


def _identify(
    rows: list[Target],
    histories: list[list[Entry]],
    ledger: Sequence[Target],
    known: set[str],
    reserved: set[str],
) -> list[str]:
    """Give each row the ID that it had, or one that no target has ever had."""
    if not known and not reserved:
        return [row.id for row in rows]
    ids = [row.id if row.id in reserved else "" for row in rows]
    taken = {*reserved, ""}

    def claim(i: int, name: str) -> None:
        if not ids[i] and name not in taken:
            ids[i] = name
            taken.add(name)

    for i, history in enumerate(histories):
        for entry in reversed(history):
            claim(i, entry.written.id)
    retired = [row for row in ledger if row.id not in taken]
    nameless = [i for i, name in enumerate(ids) if not name]
    for i, j in pair_up([rows[i] for i in nameless], retired, RERUN_SLACK).items():
        claim(nameless[i], retired[j].id)
    used = (re.fullmatch(r"T(\d+)", name) for name in known | reserved)
    numbers = count(max((int(match[1]) for match in used if match), default=0) + 1)
    return [name or f"T{next(numbers):03d}" for name in ids]


def _overlay(row: Target, history: list[Entry], columns: dict[str, str]) -> Target:
    row = replace(row, extras={**columns, **row.extras})
    for entry in history:
        row = replace(row, **entry.changes, extras={**row.extras, **entry.extras})
    return row
