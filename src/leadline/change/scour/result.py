"""What one survey shows of scour."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_uppercase

import numpy as np
from scipy.spatial import ConvexHull

from leadline.change.piles import distance_to_piles
from leadline.change.scour.checks import PileCheck
from leadline.change.scour.hole import Hole
from leadline.change.sections import Profile, Section, SectionLine, soundings_near
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.surfaces.cells import Cells
from leadline.surfaces.fit import FittedBed


@dataclass(frozen=True, eq=False)
class Scour:
    """The holes in one survey, and the checks on its piles. `leadline.write` writes it.

    Attributes:
        holes: deepest first.
        piles: a check for each pile. If levels were given and there is no pile, a check for each
            hole or, with none, for the lowest bed.
        bed: the bare bed.
        cells: where it was measured.
        elevation: its height on those cells.
        soundings: all that were read, whatever their class; of a large survey, an even share.
        lines: those along which sections were asked for.
        reference: the as-built level or bed, if one was given.
    """

    holes: tuple[Hole, ...]
    piles: tuple[PileCheck, ...]
    bed: FittedBed
    cells: Cells
    elevation: Array
    soundings: Array
    lines: tuple[SectionLine, ...] = ()
    reference: float | PointCloud | None = None

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Sentences on what limits these results."""
        return (*dict.fromkeys(self._on_piles()), *self._on_holes())

    @property
    def measured_area(self) -> float:
        """In square metres."""
        return len(self.cells) * self.cells.grid.cell**2

    @property
    def unmeasured_area(self) -> float:
        """Of the gaps within the survey's convex outline, those at piles included."""
        hull = ConvexHull(self.bed.outline - self.bed.outline[0])
        return max(float(hull.volume) - self.measured_area, 0.0)

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """Along the lines that were asked for."""
        return tuple(map(self._cut, self.lines))

    def sections_through(self, hole: Hole | None, checks: Sequence[PileCheck]) -> list[Section]:
        """Through each pile's centre and lowest bed, then across a hole, so that there are two."""
        cuts = [(check.pile.centre, np.array([check.x, check.y])) for check in checks]
        reach = (
            max((3 * check.pile.reach for check in checks), default=0.0) or 10 * self.bed.spacing
        )
        if hole:
            cuts = cuts or [(np.array([hole.x, hole.y]),) * 2]
            reach = max(reach, 0.65 * hole.grid.cell * max(hole.grid.shape))
        headings = [np.angle((end - start) @ [1, 1j]) for start, end in cuts]
        if len(cuts) == 1:
            cuts, headings = cuts * 2, [headings[0], headings[0] + np.pi / 2]
        ends = (
            start + np.outer([-reach, reach], [np.cos(heading), np.sin(heading)])
            for (start, _), heading in zip(cuts, headings, strict=True)
        )
        lines = (SectionLine(*each) for each in zip(ascii_uppercase, ends, strict=False))
        return [_near_bed(self._cut(line)) for line in lines]

    def _cut(self, line: SectionLine) -> Section:
        """The bed, under the ambient bed of any hole that the line crosses."""
        reach = self.bed.spacing
        along = line.stations(min(reach / 2, line.chainage[-1] / 200))
        xy = line.at(along)
        bed, (level, sigma) = Profile.of("Bed", self.bed, xy), np.full((2, len(xy)), np.nan)
        for hole in self.holes:
            below = hole.depth_at(xy)
            if (over := np.isfinite(below)).any():
                level[over], sigma[over] = hole.ambient.predict(xy[over])
                bed.z[over & ~bed.seen] = (level - below)[over & ~bed.seen]
        bed.z[distance_to_piles([check.pile for check in self.piles], xy) < 0] = np.nan
        ambient = Profile("Ambient", level, sigma, np.isfinite(level))
        profiles = (ambient, bed) if ambient.seen.any() else (bed,)
        (near,) = soundings_near([line], self.soundings, reach)
        return Section(line, along, profiles, {"Survey": near}, reach)

    def _on_piles(self) -> Iterator[str]:
        for check in self.piles:
            pile = check.pile
            yield from pile.notes
            if pile.found == "gap":
                yield (
                    f"Took a gap {pile.diameter:.3g} m wide for a pile ({pile.name}); "
                    "if it is only unseen bed, the hole there is deeper and larger."
                )
            if check.bed_inside:
                yield f"Bed was sounded inside {pile.name}: it is undermined, or misplaced."
            if pile.found == "none":
                yield "With no pile, the lowest bed was checked; give the outline of any pile."
            if self.reference is not None and check.total_scour is None:
                yield f"The reference does not reach {pile.name}, so it has no total scour."

    def _on_holes(self) -> Iterator[str]:
        checked = [check.hole for check in self.piles]
        given = ((check.pile.footing, check.pile.trigger) for check in self.piles)
        highest = max((z for pair in given for z in pair if z is not None), default=-np.inf)
        for number, hole in enumerate(self.holes, start=1):
            if hole.unseen > 0.02:
                yield f"{hole.unseen:.0%} of hole {number} was not seen, and is interpolated."
            if hole.truncated:
                yield f"Hole {number} reaches the survey's edge: it may be deeper and larger."
            if hole not in checked and hole.z < highest:
                yield f"Hole {number} touches no known pile, but passes a footing or trigger level."
        if self.bed.beam_radius > self.bed.spacing:
            yield (
                f"The beam is {2 * self.bed.beam_radius:.2g} m wide on the bed: it reads holes of "
                "about that width too shallow, and misses narrower ones."
            )


def _near_bed(section: Section) -> Section:
    """Without the soundings high on a pile, which would flatten the picture."""
    heights = np.concatenate([profile.z for profile in section.profiles])
    top = np.fmax.reduce(heights) + section.along[-1] / 10
    kept = {name: xyz[~(xyz[:, 2] > top)] for name, xyz in section.soundings.items()}
    return replace(section, soundings=kept)
