"""The piles that a command's arguments name."""

from collections.abc import Sequence
from pathlib import Path

from leadline.change.piletable import read_piles
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.surfaces.piles import Pile


def given_piles(
    pile: tuple[float, float, float] | None, piles: Path | str | Sequence[Pile] | None, frame: Frame
) -> Sequence[Pile] | None:
    """The piles that `pile` or `piles` names, in metres; None if they are to be found."""
    if pile is None:
        return read_piles(piles, frame) if isinstance(piles, str | Path) else piles
    if piles is not None:
        raise LeadlineError("piles: are given twice; use one of `pile=` and `piles=`.")
    x, y, diameter = pile
    return [Pile.round(x * frame.metres_per_unit, y * frame.metres_per_unit, diameter)]
