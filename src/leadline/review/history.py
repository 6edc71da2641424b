"""The lists that came before a run, and the list that follows from them."""

from dataclasses import dataclass, replace
from pathlib import Path

from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.targets import Targets
from leadline.detection.search import Search
from leadline.io.targets.lists import read_targets
from leadline.review import decisions as review
from leadline.review.boulder_fields import mark_fields
from leadline.review.resurvey import compare_surveys

LIST = "targets.csv"
# Target lists too, but named so that nothing that searches for lists or scans takes them.
LEDGER = ".targets-as-listed"
EARLIER = ".earlier-survey"


@dataclass(frozen=True)
class History:
    """The folder's list and ledger, a list saved from its report, and an earlier survey's list."""

    folder: Path
    ledger: Targets
    listed: Targets | None
    saved: Targets | None
    earlier: Targets | None
    is_earlier_remembered: bool


@dataclass(frozen=True)
class Update:
    """The lists to store, and whether people had worked on the one that they replace."""

    targets: Targets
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
        earlier=read_targets(earlier, frame) if earlier else None,
        is_earlier_remembered=remembered,
    )


def update_list(search: Search, history: History) -> Update:
    """Compare with the earlier survey, if any, then lay people's work over the result."""
    source = search.points.source
    found = review.stamp(search.targets, source)
    own, saved = (_entries(listed, history, found) for listed in (history.listed, history.saved))
    unchanged = [review.Entry(row, row) for row in history.ledger]
    ledger = [entry.written for entry in review.bring_to(found, unchanged, history.ledger)]
    had_review = any(entry.touched for entry in own)
    if history.saved is None and review.is_other_survey(own, found, source):
        if had_review:
            raise LeadlineError(
                f"{history.folder / LIST}: holds a review of another survey; write to another "
                "folder, and to compare the two surveys give that list as --earlier."
            )
        own, ledger = [], []
        if history.is_earlier_remembered:
            history = replace(history, earlier=None)

    notes: list[str] = []
    if history.earlier is not None:
        found, notes = compare_surveys(replace(search, targets=found), history.earlier)
        if history.is_earlier_remembered:
            notes.append("Compared again with the earlier survey that the last run was given.")
    reserved = [row.id for row in history.earlier or ()]
    targets, new_ledger = review.carry_review(found, [own, saved], ledger, reserved)
    notes += _describe_review([*own, *saved], carried=len(targets) - len(found))
    return Update(mark_fields(targets), new_ledger, history.earlier, tuple(notes), had_review)


def _entries(listed: Targets | None, history: History, found: Targets) -> list[review.Entry]:
    if listed is None:
        return []
    return review.bring_to(found, review.find_entries(listed, history.ledger), listed)


def _describe_review(entries: list[review.Entry], carried: int) -> list[str]:
    counts = {
        "Targets whose review was kept": len({e.written.id for e in entries if e.touched}),
        "Rows that were deleted, and are now listed as rejected": sum(e.deleted for e in entries),
        "Reviewed or added targets that this run did not detect, and keeps": carried,
    }
    return [f"{what}: {count:,}." for what, count in counts.items() if count]
