"""Carrying people's work on a target list into the next run's list: a three-way merge."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count

from leadline.core.targets import Resurvey, Review, Target, Targets
from leadline.review.entries import TOP, Cells, Entry, differs, editable
from leadline.review.pairing import RERUN_SLACK, outgrows, pair_up


@dataclass(frozen=True)
class Decided:
    """A target as Leadline lists it, and the cells that people set over it.

    Attributes:
        is_disputed: whether one list overruled another on it.
    """

    row: Target
    cells: Cells
    is_disputed: bool


def stamp(found: Targets, source: str) -> Targets:
    """Record the detector's own label, and the survey's name, on each of its targets."""
    rows = (replace(target, detected_label=target.label, source=source) for target in found)
    return replace(found, rows=tuple(rows))


def carry_review(
    found: Targets,
    lists: Sequence[list[Entry]],
    ledger: Sequence[Target] = (),
    reserved: Iterable[str] = (),
) -> tuple[list[Decided], Targets]:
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

    current = set(ids[: len(found)])
    ledger = (*rows[: len(found)], *(row for row in ledger if row.id not in current))
    columns = {name: "" for entries in lists for entry in entries for name in entry.left.extras}
    decided = [
        _merge(replace(row, extras={**columns, **row.extras}), history)
        for row, history in zip(rows, histories, strict=True)
    ]
    return decided, replace(found, rows=ledger)


def _fingerprint(found: Targets) -> str:
    text = "".join(
        f"{t.label}{t.x:z.3f}{t.y:z.3f}{t.z_top:z.3f}{t.length:.3f}{t.resurvey}" for t in found
    )
    return f"r{zlib.crc32(text.encode()):08x}"


def _gather(rows: list[Target], lists: Sequence[list[Entry]]) -> list[list[Entry]]:
    """Each row's entries. Those that people touched but this run missed are added to `rows`."""
    histories: list[list[Entry]] = [[] for _ in rows]
    for entries in lists:
        pairs = pair_up([entry.written for entry in entries], rows, RERUN_SLACK)
        added = {
            h[0].left.id: j for j, h in enumerate(histories) if h and h[0].added and h[0].left.id
        }
        issued = ((i, e.left.id) for i, e in enumerate(entries) if e.added and e.left.as_issued)
        pairs |= {i: added[name] for i, name in issued if name in added}
        for i, entry in enumerate(entries):
            is_rejected = entry.left.review == Review.REJECTED
            if i in pairs and not (is_rejected and outgrows(rows[pairs[i]], entry.written)):
                histories[pairs[i]].append(entry)
            elif entry.changes:
                missed = replace(entry.written, detected_label="", resurvey=Resurvey.NOT_COMPARED)
                rows.append(replace(missed, id=""))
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


def _merge(row: Target, history: list[Entry]) -> Decided:
    """Take all that the first list says of a row, then only what is new in each later one."""
    cells: Cells = {}
    is_disputed = False
    for number, entry in enumerate(history):
        changes, left = _credible(entry, row), editable(entry.left)
        for name in entry.news if number else changes:
            if name in cells and differs(name, cells[name], left[name]):
                is_disputed |= differs(name, cells[name], entry.left.as_issued.get(name))
            if name in changes:
                cells[name] = changes[name]
            else:
                cells.pop(name, None)
    return Decided(row, cells, is_disputed)


def _credible(entry: Entry, row: Target) -> Cells:
    """An entry's changes, less a top that may just be an older run's and is deeper than this."""
    is_presumed = "z_top" in entry.vouched and not (entry.added or "z_top" in entry.left.as_issued)
    if is_presumed and entry.left.z_top <= row.z_top:
        return {name: cell for name, cell in entry.changes.items() if name not in TOP}
    return entry.changes
