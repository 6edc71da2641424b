"""Setting aside the points that a file marks as not bed, and those that the user filters out.

Every mark is a field, so it means the same in any format and survives `convert`.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.io.points.conditions import parse_conditions
from leadline.io.points.options import ReadOptions
from leadline.io.points.recorded import Recorded

# LAS 1.4 and its topo-bathy profile. Its classes 43 and 44 are objects on the bed.
CLASSES = {
    "classed as noise (7, 18)": (7, 18),
    "classed as water surface (9, 41, 42)": (9, 41, 42),
    "classed as no bottom found (45)": (45,),
}
NO_BOTTOM, DEEPER_CHANNEL = "no_bottom", "deeper_channel"  # fields that `tracks` adds

Reasons = dict[str, Array]
"""A mask of points for each reason to set them aside."""


def _classes(values: Array, _: float) -> Reasons:
    return {why: np.isin(values, codes, kind="sort") for why, codes in CLASSES.items()}


def _low_confidence(values: Array, highest: float) -> Reasons:
    """Under half of a share or a percentage. On other scales, only 0 plainly means none."""
    if 1 < highest <= 50 or highest > 100:
        return {"with a confidence of 0": values == 0}
    least = 0.5 if highest <= 1 else 50
    return {f"with a confidence under {least}": values < least}


def _if_set(why: str) -> Callable[[Array, float], Reasons]:
    return lambda values, _: {why: np.nan_to_num(values) != 0}


def _if_zero(why: str) -> Callable[[Array, float], Reasons]:
    return lambda values, _: {why: values == 0}


# By field name. A rule gets a part's values, and the highest value in the file's first part.
_RULES: dict[str, Callable[[Array, float], Reasons]] = {
    r"(is_)?(withheld|rejected|deleted|invalid|outlier)(_flag|_\d)?": _if_set(
        "flagged as rejected"
    ),
    r"(is_|depth_)?(valid|accepted)(_flag)?": _if_zero("flagged as rejected"),
    r"(las_)?class(ification)?": _classes,
    r"((depth|ping|sonar)_)?conf(idence)?(_pct|_percent)?": _low_confidence,
    r"((gps|gnss)_)?fix_(quality|type)|(gps|gnss)_(fix|quality)": _if_zero("without a valid fix"),
    NO_BOTTOM: _if_set("with a fill value, or from a stuck sounder"),
    DEEPER_CHANNEL: _if_set(
        'of the deeper of two channels (`where="deeper_channel=1"` reads those instead)'
    ),
}
_OWN_CODES = r"((beam|depth|sounding|point|qc|quality)_?)?(flags?|status)|qc"


def is_mark(name: str) -> bool:
    return has_own_codes(name) or any(re.fullmatch(pattern, name) for pattern in _RULES)


def has_own_codes(name: str) -> bool:
    """Whether a field is a flag or status, whose codes differ between programs."""
    return bool(re.fullmatch(_OWN_CODES, name))


class Sieve:
    """Takes a file's parts in order, and passes on the points and fields that are wanted.

    A `where` condition on a field replaces the usual rule for that field.
    """

    def __init__(self, options: ReadOptions, fields: Collection[str] | None, source: str) -> None:
        self._conditions = parse_conditions(options.get("where"))
        self._filtered = {condition.field for condition in self._conditions}
        self._heeds_marks = not options.get("keep_rejected")
        self._fields, self._source = fields, source
        self._highest: dict[str, float] = {}
        self._seen = {"x", "y", "z"}
        self._counts: Counter[str] = Counter()

    def needs(self, name: str) -> bool:
        """Whether a reader must decode this field."""
        return self._keeps(name) or name in self._filtered or (self._heeds_marks and is_mark(name))

    def sift(self, part: Recorded) -> Recorded:
        self._seen.update(part.fields, part.blank or ())
        aside = np.zeros(len(part.xyz), bool)
        for why, mask in self._reasons(part) if len(aside) else ():
            self._counts[why] += int(np.count_nonzero(mask & ~aside))
            aside |= mask
        rows = ~aside if aside.any() else slice(None)
        fields = {name: each[rows] for name, each in part.fields.items() if self._keeps(name)}
        blank = part.blank and {name: v for name, v in part.blank.items() if self._keeps(name)}
        return replace(part, xyz=part.xyz[rows], fields=fields, blank=blank)

    def finish(self, passed: int) -> list[str]:
        """Notes on what was set aside, once all parts are sifted and `passed` rows are left."""
        if missing := self._filtered - self._seen:
            raise LeadlineError(
                f"{self._source}: has no values in a field named {min(missing)!r}; "
                "give `where=` one of those that `leadline info` lists."
            )
        found = [f"{n:,} point{'s' * (n > 1)} {why}" for why, n in self._counts.items() if n]
        if found and not passed:
            remedy = "check `where=`" if self._conditions else "`keep_rejected=True` reads them"
            raise LeadlineError(f"{self._source}: holds only {' and '.join(found)}; {remedy}.")
        if sum(n for why, n in self._counts.items() if "confidence under" in why) > 4 * passed:
            raise LeadlineError(
                f"{self._source}: most points have a low confidence, if it is a share or a "
                'percentage; give the least to accept, as in `where="confidence>=50"`.'
            )
        return [f"Set aside {each}." for each in found]

    def _keeps(self, name: str) -> bool:
        return self._fields is None or name in self._fields

    def _reasons(self, part: Recorded) -> Iterator[tuple[str, Array]]:
        columns = {name: each for name, each in part.fields.items() if each.ndim == 1}
        for name, values in columns.items() if self._heeds_marks else ():
            if name not in self._filtered and is_mark(name):
                yield from self._marked(name, values, columns.keys()).items()
        columns |= dict(zip("xyz", part.xyz.T, strict=True))
        for condition in self._conditions:
            values = columns.get(condition.field, np.zeros(len(part.xyz)))
            yield "that `where=` leaves out", ~condition.holds(values)

    def _marked(self, name: str, values: Array, others: Collection[str]) -> Reasons:
        if name not in self._highest:
            self._highest[name] = float(np.nan_to_num(values).max())
        for pattern, rule in _RULES.items():
            if re.fullmatch(pattern, name):
                return rule(values, self._highest[name])
        # 0 is good in GSF and MB-System, but 1 is in QARTOD. `withheld` has already decoded them.
        if "withheld" not in others and (np.nan_to_num(values) != self._highest[name]).any():
            codes, counts = np.unique(np.nan_to_num(values), return_counts=True)
            found, usual = ", ".join(f"{code:g}" for code in codes[:6]), codes[counts.argmax()]
            raise LeadlineError(
                f"{self._source}: {name!r} holds the codes {found}, which may mark rejected "
                f'soundings; name the good ones, as in `where="{name}={usual:g}"`, or give '
                "`keep_rejected=True`."
            )
        return {}
