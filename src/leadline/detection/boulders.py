"""Boulder fields and riprap, which people should meet as a few places and not as many rows."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.targets import Target, Targets
from leadline.detection.nearby import linked_groups, pairs_within

SPACING = 3.0  # metres between the centres of neighbours in a field, at most
FEWEST_BOULDERS = 10
LEAST_NEIGHBOURS = 3  # boulders round an unknown thing, for it to be taken as one more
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
        """Such as "31 boulders and 4 unnamed things of their size"."""
        unnamed = sum(rock.label == "unknown" for rock in self.rocks)
        boulders = len(self.rocks) - unnamed
        text = f"{boulders:,} boulder{'s' * (boulders != 1)}"
        others = f" and {unnamed:,} unnamed thing{'s' * (unnamed != 1)} of their size"
        return text + others * bool(unnamed)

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

    That is one among a field's boulders, and no longer or taller than the largest of them.
    """
    rows = [replace(row, boulder_field="") if row.boulder_field else row for row in targets]
    boulders, unknown = (
        np.flatnonzero([row.stands and row.label == label for row in rows])
        for label in ("boulder", "unknown")
    )
    xy, sizes = targets.xy, np.reshape([(row.length, row.height) for row in rows], (-1, 2))
    groups = linked_groups(len(boulders), pairs_within(xy[boulders], xy[boulders], SPACING))
    fields = [boulders[group] for group in groups if len(group) >= FEWEST_BOULDERS]
    number, largest = np.zeros(len(rows), int), np.zeros((len(rows), 2))
    for count, rocks in enumerate(fields, 1):
        number[rocks], largest[rocks] = count, sizes[rocks].max(axis=0)
    rocks = np.flatnonzero(number)
    i, j = pairs_within(xy[unknown], xy[rocks], SPACING).T
    is_among = np.bincount(i)[i] >= LEAST_NEIGHBOURS
    is_alike = is_among & (sizes[unknown[i]] <= largest[rocks[j]]).all(axis=1)
    np.maximum.at(number, unknown[i[is_alike]], number[rocks[j[is_alike]]])
    for n in np.flatnonzero(number):
        rows[n] = replace(rows[n], boulder_field=f"F{number[n]}")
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
