"""Whether two surveys' heights are in one unit, sign and datum."""

import numpy as np

from leadline.change.differences.alignment import quadrant_means
from leadline.change.differences.pairs import Pairs
from leadline.core.errors import LeadlineError
from leadline.surfaces.planes import robust_sigma

_FOOT = 0.3048
_MIX_UPS = {  # the later heights over the earlier
    -1.0: "one gives depths and the other heights",
    1 / _FOOT: "the later one is in feet",
    _FOOT: "the earlier one is in feet",
    -1 / _FOOT: "the later one is in feet, and one gives depths",
    -_FOOT: "the earlier one is in feet, and one gives depths",
}
_SUSPECT, _ABSURD = 0.5, 10.0  # metres by which most of the bed differs
_SAME_LEVEL, _SAME_RELIEF = 0.12, 0.3  # the share of a disagreement that converting may leave


def check_heights(pairs: Pairs, sources: str) -> None:
    """Refuse surveys whose heights are each other's in another unit, sign or datum."""
    apart = float(np.median(np.abs(pairs.difference)))
    if apart < _SUSPECT or np.abs(quadrant_means(pairs, pairs)).mean() < _SUSPECT:
        return
    before, after = (pairs.xyz[:, 2] + way * pairs.difference / 2 for way in (-1, 1))
    relief = after - np.median(after), before - np.median(before)

    def fits(factor: float) -> bool:
        in_level = np.median(np.abs(after - factor * before)) < _SAME_LEVEL * apart
        misfit = robust_sigma(relief[0] - factor * relief[1])
        return bool(in_level or misfit < _SAME_RELIEF * robust_sigma(relief[0]))

    causes = [cause for factor, cause in _MIX_UPS.items() if fits(factor)]
    if causes or apart > _ABSURD:
        cause = causes[0] if causes else "their vertical datums or units differ"
        raise LeadlineError(
            f"{sources}: their beds lie at about {np.median(before):z.1f} and "
            f"{np.median(after):z.1f} m, so most likely {cause}; convert one to match the other, "
            "or give `trust_heights=True` if the bed really changed so much."
        )
