"""The bed against the design: high spots, volumes, and the water that was not searched."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely
from scipy import ndimage

from leadline.change.estimate import Estimate
from leadline.charting.design import Design, box_of
from leadline.charting.seabed import WIDEST_GAP, Seabed
from leadline.charting.sheet import highest_of
from leadline.charting.spots import BED, DOUBTFUL, OBJECT, STRUCTURE, TOUCHING, Spot, clumps, named
from leadline.core.arrays import Array
from leadline.core.surface import Z95
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.polygons import convex_outline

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
        set_aside: (n, 3) soundings above the design that were classed as noise.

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
    set_aside: Array

    @property
    def verdict(self) -> Literal["clear", "not clear", "not shown"]:
        """Water that was not searched, or where noise could be solid, is never clear."""
        if any(spot.kind != DOUBTFUL for spot in self.high_spots):
            return "not clear"
        return "not shown" if self.high_spots or self.unsurveyed else "clear"


def check_clearance(
    design: Design, bed: FittedBed, seabed: Seabed, rejected: Array, datum_sigma: float
) -> Clearance:
    """Judge soundings at their own positions, and measure volumes on the fitted bed.

    `rejected` are the (n, 3) soundings that were set aside above the chart.
    """
    grid, highest = seabed.grid, float(seabed.soundings[:, 2].max())
    inside, xy = design.shares(grid)
    level = design.level(xy, highest)
    rise = seabed.continued.ravel() - level
    # A side slope counts only until it comes out of the bed.
    share = np.maximum(inside, (rise > -design.overdepth) & bool(design.side_slope))
    if design.area is None:
        share = _within_survey(seabed)
    area, is_drawn = share * grid.cell**2, np.isfinite(seabed.fitted).ravel()
    gaps = (share > 0) & ~(seabed.searched.ravel() & np.isfinite(level))
    if design.area is None and not seabed.on_lines:  # a ragged edge is no gap
        gaps &= ndimage.minimum_filter(
            share.reshape(grid.shape) > 0, 2 * int(WIDEST_GAP / grid.cell) + 1
        ).ravel()
    beyond = 0.0 if design.area is None else float(design.area.difference(box_of(grid)).area)
    rise = np.nan_to_num(rise, nan=-np.inf)
    cut = (rise.clip(0) * area * is_drawn).reshape(grid.shape)
    excess = _excess(seabed.soundings, design, seabed, level)
    if np.isnan(excess).all():
        gaps = share > 0
    near = (rise > -_NOISE_SIGMAS * bed.scatter).reshape(grid.shape) & np.isfinite(seabed.fitted)
    spots = [*_high_spots(bed, seabed, excess, near, cut), *_doubtful_spots(bed, seabed, design)]

    def volume(depth: float, thickness: float) -> Estimate:
        return _volume(rise + depth, thickness, area, beyond, seabed, bed.spacing, datum_sigma)

    return Clearance(
        design,
        named(spots, "H"),
        volume(0, np.inf),
        volume(design.overdepth, design.overdepth),
        float(area.sum()) + beyond,
        float(area[gaps].sum()) + beyond,
        gaps.reshape(grid.shape),
        (cut > ROUNDING * grid.cell**2) | _holding(seabed, excess > ROUNDING),
        -float(np.fmax.reduce(excess)),
        rejected[rejected[:, 2] > design.level(rejected, np.max(rejected[:, 2], initial=highest))],
    )


def _within_survey(seabed: Seabed) -> Array:
    """1 for each cell of the convex hull of the soundings, and 0 for the others."""
    corners = convex_outline(seabed.soundings[:, :2])
    hull = shapely.MultiPoint(corners).convex_hull
    held = shapely.contains_xy(hull, *seabed.grid.centres().T)
    return (held | (seabed.distance.ravel() <= WIDEST_GAP * seabed.on_lines)).astype(float)


def _excess(xyz: Array, design: Design, seabed: Seabed, level: Array) -> Array:
    """Each sounding's height above the design. Those far below a side slope are left NaN."""
    rows = design.holds(xyz)
    if design.side_slope:
        lowest = np.nan_to_num(level, nan=np.inf).reshape(seabed.grid.shape)
        slack = seabed.grid.cell / design.side_slope
        rows |= xyz[:, 2] > seabed.at(ndimage.minimum_filter(lowest, 3), xyz) - slack
    excess = np.full(len(xyz), np.nan)
    excess[rows] = xyz[rows, 2] - design.level(xyz[rows], float(xyz[:, 2].max()))
    return excess


def _holding(seabed: Seabed, chosen: Array) -> Array:
    """The cells that hold any of the chosen soundings."""
    cells = np.zeros(seabed.grid.shape, bool)
    cells.flat[seabed.grid.index(seabed.soundings[chosen])] = True
    return cells


def _high_spots(
    bed: FittedBed, seabed: Seabed, excess: Array, near: Array, cut: Array
) -> Iterator[Spot]:
    """One for each connected shoal, and one for each object on it that is not its top."""
    high = excess > ROUNDING
    if not high.any():
        return
    sizes = [len(bed.soundings), len(bed.structure), *map(len, bed.objects)]
    owner = np.repeat(np.arange(len(sizes)), sizes)[high]  # 0 is bed, and 1 structure
    xyz, excess, held = seabed.soundings[high], excess[high], _holding(seabed, high)
    region, count = ndimage.label(near | ndimage.maximum_filter(held, 3), TOUCHING)
    cells = seabed.grid.index(xyz)
    order = np.lexsort((owner, xyz[:, 2]))  # an object's soundings are among the bed's too
    top_of_cell = order[len(order) - 1 - np.unique(cells[order][::-1], return_index=True)[1]]
    owners = np.zeros(seabed.grid.size, int)
    owners[cells[top_of_cell]] = owner[top_of_cell]
    tops = cells[highest_of(region.flat[cells], xyz)]
    apart = (owners > 1) & ~np.isin(owners, owners[tops])
    region = np.where(apart, count + owners, region.ravel())
    volume, area = np.bincount(region, cut.ravel()), np.bincount(region, ((cut > 0) | held).ravel())
    counts = np.bincount(region[cells], owner <= 1)
    for row in highest_of(region[cells], xyz).tolist():
        own, kind = region[cells[row]], (BED, STRUCTURE, OBJECT)[min(owners[cells[row]], 2)]
        size = float(area[own] * seabed.grid.cell**2)
        x, y, z = xyz[row].tolist()
        yield Spot(
            kind, x, y, z, float(excess[row]), size, max(int(counts[own]), 1), float(volume[own])
        )


def _doubtful_spots(bed: FittedBed, seabed: Seabed, design: Design) -> Iterator[Spot]:
    for xyz in clumps(bed.doubtful, seabed):
        excess = xyz[:, 2] - design.level(xyz, float(xyz[:, 2].max()))
        if (high := excess > ROUNDING).any():
            top = np.lexsort((*xyz.T, high))[-1]
            area = len(np.unique(seabed.grid.index(xyz[high]))) * seabed.grid.cell**2
            x, y, z = xyz[top].tolist()
            yield Spot(DOUBTFUL, x, y, z, float(excess[top]), area, int(high.sum()), 0.0)


def _volume(
    rise: Array,
    thickness: float,
    area: Array,
    beyond: float,
    seabed: Seabed,
    spacing: float,
    datum_sigma: float,
) -> Estimate:
    """Of a layer, with the bed as fitted, and then lowered and raised by its 95% error.

    The upper end also carries the bed on into the water that is not charted.
    """
    cells = np.flatnonzero(area)
    rise, area, sigma = rise[cells], area[cells], seabed.sigma.ravel()[cells]
    is_drawn = np.isfinite(sigma)
    matters = is_drawn & (rise > -Z95 * sigma)
    patch = (_PATCH * np.maximum(spacing, seabed.distance.ravel()[cells])) ** 2
    total = max(area[matters].sum(), 1e-12)
    variance = (sigma**2 * area * patch.clip(seabed.grid.cell**2, total))[matters].sum()
    shift = Z95 * np.hypot(datum_sigma, np.sqrt(variance) / total)
    value, low = ((rise - by).clip(0, thickness) @ (area * is_drawn) for by in (0, shift))
    high = (rise + shift).clip(0, thickness) @ area * (1 + beyond / max(area.sum(), 1e-12))
    return Estimate(float(value), float(low), float(high))
