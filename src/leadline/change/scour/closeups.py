"""Going back to all the soundings at each pile and hole of a survey too large to fit whole."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from leadline.change.piles import Pile, distance_to_piles
from leadline.change.scour.face import Face, sound_face
from leadline.change.scour.gaps import piles_from_gaps
from leadline.change.scour.piers import clusters, piles_from_points, upright_points
from leadline.change.scour.search import find_holes
from leadline.change.scour.seeds import Seed
from leadline.change.scour.tracing import Trace
from leadline.core.arrays import Array
from leadline.core.stream import extent_of
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.overview import Overview

_DIAMETERS, _SPACINGS = 3, 20  # together, how far a close-up reaches beyond a pile


@dataclass(frozen=True, eq=False)
class CloseUps:
    """A bed and its raw soundings. Unless it is an overview, it is its own close-up."""

    bed: FittedBed
    soundings: Array

    def piles(self) -> list[Pile]:
        """An overview shows where something stands, but may run a row of piles together."""
        if not isinstance(self.bed, Overview):
            return piles_from_points(self.bed)
        uprights = clusters(upright_points(self.bed), self.bed.spacing)
        return _distinct(pile for xyz in uprights for pile in self._piles_at(extent_of(xyz)[:, :2]))

    def holes(
        self, seeds: list[Seed], piles: list[Pile], look_in_gaps: bool
    ) -> tuple[list[Trace], list[Pile]]:
        """As `find_holes`. Means narrow a gap or close it, so those are judged in close-ups."""
        traces, found = find_holes(self.bed, seeds, piles, look_in_gaps)
        if isinstance(self.bed, Overview) and look_in_gaps and not piles:
            beds = (self._round(trace.window.grid.corners, 0)[0] for trace in traces)
            found = _distinct(chain(*map(piles_from_gaps, beds, traces)))
        return traces, found

    def faces(self, piles: list[Pile], traces: list[Trace]) -> tuple[list[Face], list[Trace]]:
        """Each pile's face, and the traces with any more that only a close-up shows."""
        faces, traces = [], list(traces)
        for pile in piles:
            untraced = not any(trace.touches(pile) for trace in traces)
            near, raw = self._round(extent_of(pile.outline()), _DIAMETERS * pile.diameter, untraced)
            faces.append(sound_face(near, raw, pile, piles))
            if untraced and near is not self.bed:
                found, _ = find_holes(near, [], piles, look_in_gaps=False)
                traces += [trace for trace in found if trace.touches(pile)]
        return faces, traces

    def under(self, trace: Trace) -> FittedBed:
        return self._round(trace.window.grid.corners, 0, refit=True)[0]

    def _piles_at(self, box: Array) -> Iterator[Pile]:
        middle, sides = box.mean(axis=0), np.ptp(box, axis=0)
        for pile in piles_from_points(self._round(box, sides.min())[0]):
            if (abs(pile.centre - middle) < sides / 2 + pile.reach).all():
                yield pile

    def _round(self, box: Array, margin: float, refit: bool = False) -> tuple[FittedBed, Array]:
        if not isinstance(self.bed, Overview):
            return self.bed, self.soundings
        margin += _SPACINGS * self.bed.spacing
        return self.bed.close_up(box[0] - margin, box[1] + margin, refit)


def _distinct(found: Iterable[Pile]) -> list[Pile]:
    """Each once, though two close-ups may show it."""
    piles: list[Pile] = []
    for pile in found:
        if distance_to_piles(piles, pile.centre[None])[0] > 0:
            piles.append(pile)
    return sorted(piles, key=lambda pile: tuple(pile.centre))
