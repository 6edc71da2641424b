"""The bed against the design: high spots, volumes, and the water that was not searched."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

from leadline.change.estimate import Estimate
from leadline.charting.design import Design, box_of
from leadline.charting.gaps import WIDEST_GAP, hull_of
from leadline.charting.seabed import Seabed, shoalest_in_cells
from leadline.charting.sheet import highest_of
from leadline.charting.spots import BED, DOUBTFUL, OBJECT, STRUCTURE, TOUCHING, Spot, clumps, named
from leadline.core.arrays import Array
from leadline.core.surface import Z95
from leadline.surfaces.fit import FittedBed

ROUNDING = 1e-6  # metres; a sounding at the design depth is not above it
_NOISE_SIGMAS = 2  # spots are one if the bed between them is within this of the design
_PATCH = 3  # spacings, over which the fit's errors are alike


@dataclass(frozen=True, eq=False)
class Clearance:
    """How the bed stands against a design. Lengths are metres.

    Attributes:
        high_spots: every place shoaler than the design, shoalest first.
        above_design, overdepth: the volumes above the design and in the tolerance below it.
        area, unsurveyed: the square metres that were judged, and those of them not searched.
        gaps, above: the cells of the chart's grid that are unsearched, and above the design.
        margin: the least room between the design and an accepted sounding; negative above it.

    Examples:
        >>> from leadline.charting import make_chart
        >>> bed = [(x / 4, y / 4, -8) for x in range(40) for y in range(40)]
        >>> make_chart(bed, design_depth=7.5).clearance.margin
        0.5
    """

    design: Design
    high_spots: tuple[Spot, ...]
    above_design: Estimate
    overdepth: Estimate
    area: float
    unsurveyed: float
    gaps: Array
    above: Array
    margin: float

    @property
    def verdict(self) -> Literal["clear", "not clear", "not shown"]:
        """Water that was not searched, or where noise could be solid, is never clear."""
        if any(spot.kind != DOUBTFUL for spot in self.high_spots):
            return "not clear"
        return "not shown" if self.high_spots or self.unsurveyed or not self.area else "clear"


def check_clearance(
    design: Design, bed: FittedBed, seabed: Seabed, datum_sigma: float
) -> Clearance:
    """Judge soundings at their own positions, and measure volumes on the fitted bed."""
    grid, is_drawn = seabed.grid, np.isfinite(seabed.fitted)
    share, xy = design.shares(grid)
    level = design.level(xy, float(seabed.soundings[:, 2].max())).reshape(grid.shape)
    rise = np.nan_to_num(seabed.continued - level, nan=-np.inf)
    if design.side_slope:  # it counts only until it comes out of the bed
        share = np.maximum(share, rise > -design.overdepth)
    judged = share > 0
    if design.area is None:
        share, judged = _within_survey(seabed)
    area = share * grid.cell**2
    beyond = 0.0 if design.area is None else float(design.area.difference(box_of(grid)).area)

    high, greatest = _above(design, bed, seabed, level)
    gaps = judged & ~(seabed.searched & np.isfinite(level) & np.isfinite(greatest))
    is_known = is_drawn | (seabed.distance <= seabed.widest_gap)
    cut = rise.clip(0) * area * is_known
    near = is_drawn & (rise > -_NOISE_SIGMAS * bed.scatter)

    def volume(depth: float, thickness: float) -> Estimate:
        error = np.hypot(datum_sigma, _fit_error(bed, seabed, rise + depth, area))
        return _layer(rise + depth, thickness, Z95 * error, area, is_known, beyond)

    return Clearance(
        design,
        named([*_high_spots(bed, seabed, high, near, cut), *_doubtful(bed, seabed, design)], "H"),
        volume(0, np.inf),
        volume(design.overdepth, design.overdepth),
        float(area.sum()) + beyond,
        float(area[gaps].sum()) + beyond,
        gaps,
        (is_drawn & (cut > ROUNDING * grid.cell**2)) | seabed.holding(high),
        -greatest,
    )


def _within_survey(seabed: Seabed) -> tuple[Array, Array]:
    """The cells of the soundings' convex hull, and those of them that must have been searched."""
    grid = seabed.grid
    hull = hull_of(seabed.soundings)
    outer = hull.buffer(WIDEST_GAP + grid.cell) if seabed.on_lines else hull
    inner = outer if seabed.on_lines else hull.buffer(-WIDEST_GAP)  # a ragged edge is no gap
    return seabed.inside(outer).astype(float), seabed.inside(inner)


def _above(design: Design, bed: FittedBed, seabed: Seabed, level: Array) -> tuple[Array, float]:
    """Each cell's shoalest sounding above the design, with its excess; and the greatest excess."""
    high, greatest = np.empty((0, 4)), np.nan
    for xyz in bed.accepted():
        excess = _excess(xyz, design, seabed, level)
        high = shoalest_in_cells(seabed.grid, [high, np.c_[xyz, excess][excess > ROUNDING]])
        greatest = np.fmax.reduce(excess, initial=greatest)
    return high, float(greatest)


def _excess(xyz: Array, design: Design, seabed: Seabed, level: Array) -> Array:
    """Each sounding's height above the design. Those far below a side slope are left NaN."""
    rows = design.holds(xyz)
    if design.side_slope:
        lowest = ndimage.minimum_filter(np.nan_to_num(level, nan=np.inf), 3)
        rows |= xyz[:, 2] > seabed.at(lowest, xyz) - seabed.grid.cell / design.side_slope
    excess = np.full(len(xyz), np.nan)
    excess[rows] = design.excess(xyz[rows])
    return excess


def _high_spots(
    bed: FittedBed, seabed: Seabed, high: Array, near: Array, cut: Array
) -> Iterator[Spot]:
    """One for each connected shoal, from the (n, 4) `high` soundings and their excess.

    A solid on a shoal that is mostly bed is a spot of its own, unless it is that shoal's top.
    """
    held, cells = seabed.holding(high), seabed.grid.index(high)
    shoals, count = ndimage.label(near | ndimage.maximum_filter(held, 3), TOUCHING)
    shoal, solid = shoals.ravel(), np.zeros(seabed.grid.size, int)
    solids = [*bed.objects, *clumps(bed.structure, seabed)]
    for number, xyz in enumerate(solids, 1):
        solid[seabed.grid.index(xyz)] = number
    kinds = [BED, *[OBJECT] * len(bed.objects), *[STRUCTURE] * (len(solids) - len(bed.objects))]
    is_bed = np.bincount(shoal, solid > 0) < np.bincount(shoal, near.ravel()) / 4
    tops = solid[cells[highest_of(shoal[cells], high)]]
    spot = np.where((solid > 0) & is_bed[shoal] & ~np.isin(solid, tops), count + solid, shoal)
    volume = np.bincount(spot, cut.ravel())
    area = np.bincount(spot, ((cut > 0) | held).ravel()) * seabed.grid.cell**2
    for row in highest_of(spot[cells], high).tolist():
        (x, y, z, excess), own = high[row].tolist(), spot[cells[row]]
        kind, size = kinds[solid[cells[row]]], float(area[own])
        yield Spot(kind, x, y, z, excess, size, float(volume[own]))


def _doubtful(bed: FittedBed, seabed: Seabed, design: Design) -> Iterator[Spot]:
    excess = design.excess(bed.doubtful)
    for high in clumps(np.c_[bed.doubtful, excess][excess > ROUNDING], seabed):
        x, y, z, above = high[np.lexsort(high.T[:3])[-1]].tolist()
        area = len(np.unique(seabed.grid.index(high))) * seabed.grid.cell**2
        yield Spot(DOUBTFUL, x, y, z, above, area, 0.0)


def _fit_error(bed: FittedBed, seabed: Seabed, rise: Array, area: Array) -> float:
    """One sigma of the bed's mean height where it may be cut.

    The fit's own errors are alike over patches. Its soundings show any bias from smoothing.
    """
    cells = (area > 0) & (rise > -Z95 * seabed.sigma)
    if not cells.any():
        return 0.0
    total = area[cells].sum()
    patch = ((_PATCH * np.maximum(bed.spacing, seabed.distance[cells])) ** 2).clip(max=total)
    variance = (seabed.sigma[cells] ** 2 * area[cells]) @ np.maximum(patch, area[cells]) / total**2
    if len(misfit := seabed.misfit(bed.soundings[seabed.at(cells, bed.soundings)])):
        variance += misfit.mean() ** 2 + misfit.var() / len(misfit)
    return float(np.sqrt(variance))


def _layer(
    rise: Array, thickness: float, shift: float, area: Array, is_known: Array, beyond: float
) -> Estimate:
    """Its volume with the bed as fitted, and then lowered and raised by a `shift`.

    The upper end also carries the bed on into the water that is not known, and `beyond` the grid.
    """
    value, low = (((rise - by).clip(0, thickness) * area)[is_known].sum() for by in (0, shift))
    high = ((rise + shift).clip(0, thickness) * area).sum() * (1 + beyond / (area.sum() or 1))
    return Estimate(float(value), float(low), float(high))
