"""Boulder fields and riprap, which people should meet as a few places and not as many rows."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import MAY_BE_NOISE, Target, Targets
from leadline.detection.nearby import linked_groups, pairs_within

FIELD_LABEL = "boulder field"
SPACING = 3.0  # metres between the centres of neighbours in a field, at most
FEWEST_ROCKS = 10
FEWEST_NAMED, LEAST_NAMED = 6, 1 / 3  # the number and share of them that are named as boulders
LEAST_NEIGHBOURS = 3  # round an unknown thing, for it to be taken as one more rock
LARGEST = 1.5  # times the length and the height of the field's largest boulders
OUTLINE_STEP = 1.0  # metres


@dataclass(frozen=True, eq=False)
class BoulderField:
    """The targets that are folded under one name."""

    name: str
    rocks: Targets

    @property
    def shoalest(self) -> Target:
        return max(self.rocks, key=lambda rock: rock.z_top)

    @property
    def contents(self) -> str:
        """Such as "31 boulders and 4 unnamed things of their size (1 too sparse to name)"."""
        unnamed = sum(rock.label == "unknown" for rock in self.rocks)
        boulders = len(self.rocks) - unnamed
        text = f"{boulders:,} boulder{'s' * (boulders != 1)}"
        others = f" and {unnamed:,} unnamed thing{'s' * (unnamed != 1)} of their size"
        remarks = Counter(rock.why_unnamed for rock in self.rocks if rock.why_unnamed)
        why = ", ".join(f"{count:,} {remark}" for remark, count in sorted(remarks.items()))
        return text + others * bool(unnamed) + f" ({why})" * bool(why)

    def outline(self) -> list[Array]:
        """Closed (n, 2) rings round the ground within half a spacing of a rock, and its holes."""
        xy = self.rocks.xy
        corner, near = xy.min(axis=0), np.arange(-2, 3)
        steps = np.stack(np.meshgrid(near, near), axis=-1).reshape(-1, 2)
        cells = np.floor((xy - corner) / OUTLINE_STEP)[:, None] + steps
        inside = np.hypot(*((cells + 0.5) * OUTLINE_STEP - (xy - corner)[:, None]).T).T
        cells = cells[inside <= (SPACING + OUTLINE_STEP) / 2]
        return [corner + ring * OUTLINE_STEP for ring in _rings(set(map(complex, *cells.T)))]


def mark_fields(targets: Targets) -> Targets:
    """Name the field that each boulder lies in, if any, and each unknown thing that may be one.

    Packed rocks have no sure outline, so many are unknown. One counts if it lies next to a
    boulder, among other things, and is not much larger than the field's boulders.
    """
    xy, sizes = targets.xy, np.reshape([(row.length, row.height) for row in targets], (-1, 2))
    is_boulder, is_unknown = (
        np.array([_may_be_rock(row) and row.label == label for row in targets], bool)
        for label in ("boulder", "unknown")
    )
    things = np.flatnonzero(is_boulder | is_unknown)
    pairs = things[pairs_within(xy[things], xy[things], SPACING)]
    near, boulders_near = (
        np.bincount(pairs[:, 0], w, len(xy)) for w in (None, is_boulder[pairs[:, 1]])
    )
    is_rock = is_boulder | ((near > LEAST_NEIGHBOURS) & (boulders_near > 0))
    names, count = [""] * len(xy), 0
    for group in linked_groups(len(xy), pairs[is_rock[pairs].all(axis=1)]):
        boulders = group[is_boulder[group]]
        if len(group) >= FEWEST_ROCKS and len(boulders) >= max(
            FEWEST_NAMED, LEAST_NAMED * len(group)
        ):
            count += 1
            for n in group[(sizes[group] <= LARGEST * sizes[boulders].max(axis=0)).all(axis=1)]:
                names[n] = f"F{count}"
    rows = (replace(row, boulder_field=name) for row, name in zip(targets, names, strict=True))
    return replace(targets, rows=tuple(rows))


def fold(targets: Targets) -> tuple[Targets, list[BoulderField]]:
    """The standing targets that are listed singly, and the fields that hold the rest."""
    single: list[Target] = []
    folded: defaultdict[str, list[Target]] = defaultdict(list)
    for target in targets.standing():
        (folded[target.boulder_field] if target.is_folded else single).append(target)
    names = sorted(folded, key=lambda name: (len(name), name))
    fields = [BoulderField(name, replace(targets, rows=tuple(folded[name]))) for name in names]
    return replace(targets, rows=tuple(single)), fields


def _may_be_rock(target: Target) -> bool:
    return target.stands and target.why_unnamed != MAY_BE_NOISE


def _rings(cells: set[complex]) -> list[Array]:
    """The edges of a set of unit squares, each named by its south-west corner, as rings."""
    onward = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (cell.real, cell.imag)):
        for start, step in ((0, 1), (1, 1j), (1 + 1j, -1), (1j, -1j)):
            if cell - 1j * step not in cells:
                onward[cell + start].append(step)
    rings = []
    for at, steps in list(onward.items()):
        middles = []  # of the edges, which cuts the corners
        while steps:
            step = steps.pop()
            middles.append(at + step / 2)
            steps = onward[at := at + step]
        if middles:
            ring = np.array(middles)
            ring = ring[np.roll(ring, 1) + np.roll(ring, -1) != 2 * ring]
            rings.append(np.column_stack([ring.real, ring.imag])[[*range(len(ring)), 0]])
    return rings
