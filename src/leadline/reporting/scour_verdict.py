"""Scour in words, for the terminal and the head of the report."""

from collections.abc import Iterator, Sequence

from leadline.change.scour.checks import PileCheck, Status
from leadline.change.scour.result import Scour
from leadline.reporting.digits import interval, number
from leadline.reporting.page import Verdict

NO_HOLE = "Found no hole deeper than the bed's own ripples and dunes."
_MOST_NAMED = 5


def summary(scour: Scour) -> list[str]:
    """A line for each hole and each pile, and then the verdict."""
    holes = [
        f"Hole {count}: depth {interval(hole.depth)} m, volume {interval(hole.volume)} m³."
        for count, hole in enumerate(scour.holes, start=1)
    ]
    lines = [*(holes or [NO_HOLE]), *(" ".join(_on_pile(check)) for check in scour.piles)]
    return [*lines, verdict(scour).finding] if scour.piles else lines


def verdict(scour: Scour) -> Verdict:
    """The worst that any check shows."""
    for kind in ("footing", "trigger"):
        if names := _names(scour, "below", kind):
            finding = f"The bed at {names} is below its {kind} level."
            return Verdict("danger", finding, "have an engineer assess the foundation now.")
    for kind in ("footing", "trigger"):
        if names := _names(scour, "uncertain", kind):
            finding = f"The bed at {names} may be below its {kind} level."
            return Verdict(
                "danger", finding, "treat it as below until a closer survey says otherwise."
            )
    if names := _listed([check.pile.name for check in scour.piles if check.unseen]):
        finding = f"The bed at {names} was not surveyed all round, so it cannot be called safe."
        return Verdict(
            "caution", finding, "sound the parts named below, or have a diver probe them."
        )
    checked = [check for check in scour.piles if check.footing_status or check.trigger_status]
    if checked and len(checked) == len(scour.piles):
        finding = "The bed is above every footing and trigger level that was given."
        if scour.warnings:
            return Verdict("caution", finding, "weigh the warnings below before you sign.")
        return Verdict("clear", finding, "survey again as planned, and after any flood.")
    finding = NO_HOLE
    if scour.holes:
        finding = (
            f"The deepest hole is {number(scour.holes[0].depth.value)} m below the bed round it."
        )
    if names := _listed([check.pile.name for check in scour.piles if check not in checked]):
        finding += f" No footing or trigger level was given for {names}."
    if scour.holes or scour.piles:
        return Verdict(
            "caution", finding, "give each pile's footing and trigger levels, to check them."
        )
    return Verdict(
        "caution", finding, "no pile was checked; give the outline and levels of any here."
    )


def _on_pile(check: PileCheck) -> Iterator[str]:
    pile = check.pile
    yield f"{pile.name}: lowest bed {interval(check.lowest)} m."
    for kind, level in (("Footing", pile.footing), ("Trigger", pile.trigger)):
        if level is not None:
            yield f"{kind} {level:g} m: {check.status(level)}."
    if check.total_scour:
        yield f"Total scour {interval(check.total_scour)} m."
    if check.unseen:
        yield f"Not surveyed: {check.unseen}."


def _names(scour: Scour, status: Status, kind: str) -> str:
    statuses = ((check, check.status(getattr(check.pile, kind))) for check in scour.piles)
    return _listed([check.pile.name for check, found in statuses if found == status])


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
