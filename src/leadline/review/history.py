"""The lists that came before a run, and the list that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import Targets
from leadline.detection.findings import Findings
from leadline.io.targets.lists import read_targets
from leadline.review.belonging import is_same_files, is_this_survey, refuse_swapped
from leadline.review.boulder_fields import mark_fields
from leadline.review.decisions import Decided, carry_review, stamp
from leadline.review.depths import Reviewed, settle_depths
from leadline.review.entries import Entry, bring_to, differs, find_entries
from leadline.review.resurvey import compare_surveys

LIST = "targets.csv"
# Target lists too, but named so that nothing that searches for lists or scans takes them.
LEDGER = ".targets-as-listed"
EARLIER = ".earlier-survey"
MOST_NAMED = 12  # IDs in one note


@dataclass(frozen=True)
class History:
    """The folder's list and ledger, a list saved from its report, and an earlier survey's list."""

    folder: Path
    ledger: Targets
    listed: Targets | None
    saved: Targets | None
    saved_path: Path
    earlier: Targets | None
    is_earlier_remembered: bool


@dataclass(frozen=True)
class Update:
    """The lists to store, and whether people had worked on the one that they replace.

    Attributes:
        targets: the search's own targets, in order, then any that were carried over.
        reviewed: the evidence for each of them.
    """

    targets: Targets
    reviewed: Sequence[Reviewed]
    ledger: Targets
    earlier: Targets | None
    notes: tuple[str, ...]
    had_review: bool


def read_history(
    folder: Path, saved: Path | str | None, earlier: Path | str | None, frame: Frame | None = None
) -> History:
    """Read what there is, for a survey in `frame`. Without its list, a folder starts afresh."""
    own = folder / LIST
    is_rerun = own.is_file()
    if is_rerun:
        own.open("r+b").close()  # Fails now, not midway, if a spreadsheet has it locked.
        if earlier and Path(earlier).samefile(own):
            raise LeadlineError(
                f"{earlier}: is the earlier survey's list and would be replaced; "
                "write the resurvey to another folder."
            )
    has_ledger = (is_rerun or saved) and (folder / LEDGER).is_file()
    ledger = read_targets(folder / LEDGER) if has_ledger else Targets()
    last_frame = ledger.frame if ledger else frame
    remembered = not earlier and is_rerun and (folder / EARLIER).is_file()
    earlier = folder / EARLIER if remembered else earlier
    return History(
        folder,
        ledger,
        listed=read_targets(own, last_frame) if is_rerun else None,
        saved=read_targets(saved, last_frame) if saved else None,
        saved_path=Path(saved or ""),
        earlier=read_targets(earlier, frame) if earlier else None,
        is_earlier_remembered=remembered,
    )


def update_list(findings: Findings, history: History) -> Update:
    """Compare with the earlier survey, if any, then lay people's work over the result."""
    found = stamp(findings.targets, findings.points.source)
    own, ledger = _entries(history.listed, history, found), _unchanged(history.ledger, found)
    had_review = any(entry.changes for entry in own)
    if not (is_same_files(own or ledger, findings) or is_this_survey(own or ledger, findings)):
        history, own, ledger = _afresh(history, had_review), [], []
    saved = _entries(history.saved, history, found)
    _check_saved(saved, history, findings)
    refuse_swapped(own, findings, history.folder / LIST)

    notes: list[str] = []
    if history.earlier is not None:
        found, notes = compare_surveys(replace(findings, targets=found), history.earlier)
        if history.is_earlier_remembered:
            notes.append("Compared again with the earlier survey that the last run was given.")
    reserved = [row.id for row in history.earlier or ()]
    decided, new_ledger = carry_review(found, [own, saved], [e.written for e in ledger], reserved)
    reviewed = settle_depths(findings, decided)
    targets = mark_fields(replace(found, rows=tuple(each.target for each in reviewed)))
    notes += _tally([*own, *saved], decided, detected=len(found)) + _cautions(decided, reviewed)
    return Update(targets, reviewed, new_ledger, history.earlier, tuple(notes), had_review)


def name_some(ids: Sequence[str]) -> str:
    """Such as "T001, T002 and 30 more"."""
    more = len(ids) - MOST_NAMED
    return ", ".join(ids[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _entries(listed: Targets | None, history: History, found: Targets) -> list[Entry]:
    return [] if listed is None else bring_to(found, find_entries(listed, history.ledger), listed)


def _unchanged(ledger: Targets, found: Targets) -> list[Entry]:
    return bring_to(found, [Entry(row, row) for row in ledger], ledger)


def _afresh(history: History, had_review: bool) -> History:
    """Forget the other survey that the folder holds, unless people worked on it."""
    if had_review:
        raise LeadlineError(
            f"{history.folder / LIST}: holds a review of another survey; write to another "
            "folder, and to compare the two surveys give that list as `earlier=`."
        )
    earlier = None if history.is_earlier_remembered else history.earlier
    return replace(history, ledger=Targets(), earlier=earlier)


def _check_saved(saved: list[Entry], history: History, findings: Findings) -> None:
    runs = {row.run for row in history.ledger}
    if not any(entry.left.run in runs for entry in saved) and not is_this_survey(saved, findings):
        raise LeadlineError(
            f"{history.saved_path}: is a list of another survey, as most of its targets are not "
            f"in {findings.points.source}; "
            "give `review=` the list saved from this survey's report, "
            "or compare the two surveys with `earlier=`."
        )
    refuse_swapped(saved, findings, history.saved_path)


def _tally(entries: list[Entry], decided: list[Decided], detected: int) -> list[str]:
    counts = {
        "Targets whose review was kept": sum(bool(each.cells) for each in decided),
        "Rows that were deleted, and are now listed as rejected": sum(e.deleted for e in entries),
        "Reviewed or added targets that this run did not detect, and keeps": len(decided)
        - detected,
    }
    return [f"{what}: {count:,}." for what, count in counts.items() if count]


def _cautions(decided: list[Decided], reviewed: list[Reviewed]) -> list[str]:
    standing = [each for each in reviewed if each.target.stands]
    ids = {
        "The saved list overruled other decisions in the folder's list on": [
            each.row.id for each in decided if each.is_disputed
        ],
        "This survey has no soundings, and so no depth, at": [
            each.target.id for each in standing if not each.target.has_depth
        ],
        "A typed z_top is deeper than the shoalest sounding on": [
            each.target.id for each in standing if _is_deepened(each)
        ],
    }
    return [f"{what} {name_some(names)}." for what, names in ids.items() if names]


def _is_deepened(reviewed: Reviewed) -> bool:
    typed, measured = reviewed.target.z_top, reviewed.measured
    return measured.has_depth and typed < measured.z_top and differs("z_top", typed, measured.z_top)
