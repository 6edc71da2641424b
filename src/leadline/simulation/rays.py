"""Where a sonar's beams first meet a scene."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leadline.core.arrays import Array
from leadline.simulation.scene import Scene
from leadline.simulation.solids import Placed

BED = -1  # in place of an item's index
PROFILE_STEP = 0.04
TRACE_STEPS = 40
FAR_ABOVE = 12.0


@dataclass(frozen=True, eq=False)
class Fans:
    """Vertical fans of beams. Results have a row for each fan and a column for each beam.

    Attributes:
        origins: (fans, 3).
        azimuths: (fans,) radians anticlockwise from +x.
        angles: (beams,) rising, in radians from straight down.
        graze: a beam that passes within this angle of a solid hits it, so thin bars show.
    """

    origins: Array
    azimuths: Array
    angles: Array
    graze: float = 0.0015

    @cached_property
    def bearings(self) -> Array:
        return np.stack([np.cos(self.azimuths), np.sin(self.azimuths)], axis=1)

    def directions(self, fan: Array, beam: Array) -> Array:
        across = self.bearings[fan] * np.sin(self.angles)[beam, None]
        return np.column_stack([across, -np.cos(self.angles)[beam]])


def cast_on_bed(scene: Scene, fans: Fans) -> Array:
    """The range along each beam to the bed, or infinity."""
    farthest = (np.sqrt(0.5) * scene.side - np.sum(fans.origins[:, :2] * fans.bearings, 1)).max()
    distance = np.arange(0, max(farthest, 1), PROFILE_STEP)
    xy = fans.origins[:, None, :2] + fans.bearings[:, None] * distance[:, None]
    drop = fans.origins[:, 2:] - scene.terrain.height(xy.reshape(-1, 2)).reshape(xy.shape[:2])
    seen_at = np.arctan2(distance, drop)
    horizon = np.maximum.accumulate(seen_at, axis=1)
    after = np.stack([np.searchsorted(row, fans.angles) for row in horizon])
    missed = after == len(distance)
    after = after.clip(1, len(distance) - 1)
    near, far = (np.take_along_axis(seen_at, index, axis=1) for index in (after - 1, after))
    share = ((fans.angles - near) / np.maximum(far - near, 1e-9)).clip(0, 1)
    return np.where(missed, np.inf, (after - 1 + share) * PROFILE_STEP / np.sin(fans.angles))


def cast_on_items(scene: Scene, fans: Fans, bed_ranges: Array) -> tuple[Array, Array]:
    """The range along each beam to the first thing met, and that item's index or `BED`."""
    ranges, met = bed_ranges.copy(), np.full(bed_ranges.shape, BED, dtype=np.int16)
    for index, item in enumerate(scene.items):
        fan, beam = _beams_towards(fans, item.solid)
        limit = np.minimum(ranges[fan, beam], 2 * scene.side + np.abs(fans.origins[0]).sum())
        hits = _trace(item.solid, fans.origins[fan], fans.directions(fan, beam), limit, fans.graze)
        hit = np.isfinite(hits)
        ranges[fan[hit], beam[hit]], met[fan[hit], beam[hit]] = hits[hit], index
    return ranges, met


def cast_towards(scene: Scene, on_bed: Array, directions: Array) -> tuple[Array, Array]:
    """Where rays from far above, aimed at points on the bed, stop, and what they meet there."""
    origins = on_bed - directions * FAR_ABOVE
    ranges, met = np.full(len(on_bed), FAR_ABOVE), np.full(len(on_bed), BED, dtype=np.int16)
    drift = (directions[:, :2] / directions[:, 2:]).T.astype(np.float32)
    at_zero = on_bed[:, :2].T.astype(np.float32) - drift * on_bed[:, 2].astype(np.float32)
    slant = np.hypot(*drift)
    for index, item in enumerate(scene.items):
        outline = item.solid.outline()
        middle = (outline.min(axis=0) + outline.max(axis=0)).astype(np.float32) / 2
        east, north = at_zero + drift * middle[2] - middle[:2, None]
        radius = np.hypot(*(outline - middle)[:, :2].T).max() + 0.05
        reach = np.float32(radius) + slant * np.float32(np.ptp(outline[:, 2]) / 2)
        near = np.flatnonzero(east**2 + north**2 < reach**2)
        hits = _trace(item.solid, origins[near], directions[near], ranges[near], graze=0.0005)
        hit = np.isfinite(hits)
        ranges[near[hit]], met[near[hit]] = hits[hit], index
    return origins + directions * ranges[:, None], met


def _beams_towards(fans: Fans, solid: Placed) -> tuple[Array, Array]:
    """The beams that pass through an upright cylinder round the solid."""
    outline = solid.outline()
    low, high = outline.min(axis=0) - 0.04, outline.max(axis=0) + 0.04
    centre = (low + high)[:2] / 2
    radius = np.hypot(*(outline[:, :2] - centre).T).max() + 0.06
    (east, north), (cos, sin) = (centre - fans.origins[:, :2]).T, fans.bearings.T
    ahead, aside = east * cos + north * sin, east * sin - north * cos
    near = np.flatnonzero((np.abs(aside) < radius) & (ahead > -radius))
    corners = [
        np.arctan2(np.maximum(ahead[near] + side, 0), fans.origins[near, 2] - z)
        for side in (-radius, radius)
        for z in (low[2], high[2])
    ]
    least, most = np.min(corners, axis=0)[:, None], np.max(corners, axis=0)[:, None]
    row, beam = np.nonzero((fans.angles >= least) & (fans.angles <= most))
    return near[row], beam


def _trace(placed: Placed, origins: Array, directions: Array, limit: Array, graze: float) -> Array:
    """Sphere-trace rays through the solid's bounding box; infinity for those that miss."""
    solid = placed.solid
    origins, directions = (origins - np.asarray(placed.at)) @ placed.turn, directions @ placed.turn
    outline = solid.outline()
    sides = np.stack([outline.min(axis=0) - 0.03, outline.max(axis=0) + 0.03])[:, :, None]
    first, second = (sides - origins.T) / (directions.T + 1e-12)
    along = np.minimum(first, second).max(axis=0, initial=0)
    limit = np.minimum(np.maximum(first, second).min(axis=0), limit)
    ranges, live = np.full(len(along), np.inf), np.flatnonzero(along < limit)
    along = along[live]
    for _ in range(TRACE_STEPS):
        if not len(live):
            break
        gap = solid.distance(origins[live] + directions[live] * along[:, None])
        along = along + gap
        arrived = gap < np.minimum(0.002 + graze * along, 0.02)
        ranges[live[arrived]] = along[arrived]
        going = ~arrived & (along < limit[live])
        live, along = live[going], along[going]
    return np.where(ranges < limit, ranges, np.inf)
