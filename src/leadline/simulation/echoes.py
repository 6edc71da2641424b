"""What a sonar reports of the things that its beams meet."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from leadline.core.arrays import Array, Rng
from leadline.simulation.rays import BED, Fans, cast_on_bed, cast_on_items
from leadline.simulation.scene import Scene

FALSE_ECHO = -2  # in place of an item's index
SPECKLE_CELL = 0.08
USUAL_INTENSITY, FADING = 3000, 0.17  # and the sigma of its logarithm from beam to beam


@dataclass(frozen=True)
class Acoustics:
    """How a sonar errs. The defaults follow a real BV5000 scan.

    Attributes:
        arcs: one bright spot wins several neighbouring beams, which all report its range, each
            along its own direction, so that a flat bed comes out as a saw-tooth. With `speckle`
            the spots are fixed to the scene and compete; with `runs` they are fixed to the fan.
            With `footprint` there are no arcs, but a wide beam blurs each range with those
            beside it. With `cells` ranges are rounded to coarse steps, and have heavy tails.
        arc_beams: the mean number of beams in an arc.
        arc_drift: how far each beam's range leaves its arc's, as a share of the way to its own.
        noise, noise_per_m: sigma of a range at the head, and its growth with range.
        wobble: sigma of the height error shared by a whole fan, or a whole beam.
        dropouts, water_column, multipath, second_echoes: shares of the beams.
    """

    arcs: Literal["speckle", "runs", "footprint", "cells"] | None = "speckle"
    arc_beams: float = 9.0
    noise: float = 0.006
    noise_per_m: float = 0.0007
    wobble: float = 0.0
    dropouts: float = 0.05
    water_column: float = 0.002
    multipath: float = 0.004
    second_echoes: float = 0.0
    arc_drift: float = 0.0


def listen(rng: Rng, scene: Scene, fans: Fans, acoustics: Acoustics) -> tuple[Array, Array]:
    """Each echo's x, y, z and intensity, and its item's index, `BED` or `FALSE_ECHO`."""
    bed_ranges = cast_on_bed(scene, fans)
    ranges, met = cast_on_items(scene, fans, bed_ranges)
    (fading,) = rng.spawn(1)
    strength: Array = np.zeros(ranges.shape, np.float32)
    if acoustics.arcs in ("speckle", "runs"):
        if acoustics.arcs == "speckle":
            source, strength = _brightest(_brightness(rng, fans, ranges, met), acoustics.arc_beams)
        else:
            source = _runs(rng, ranges.shape, acoustics.arc_beams)
            aside = np.arange(source.size).reshape(source.shape) - source
            strength = fading.normal(1, 0.5, source.size)[source]
            strength -= _off_axis(aside, 0.8 * acoustics.arc_beams)
        own, ranges, met = ranges.clip(max=1e4), ranges.ravel()[source], met.ravel()[source]
        ranges = ranges + acoustics.arc_drift * (own - ranges).clip(-0.15, 0.15)
    elif acoustics.arcs == "footprint":
        ranges = _blurred(ranges, acoustics.arc_beams)
    elif acoustics.arcs == "cells":
        step = rng.uniform(0.02, 0.06)
        ranges = np.round(ranges / step + 0.25 * rng.standard_t(2.5, ranges.shape)) * step

    def some(share: float) -> Array:
        """Beams picked partly one by one and partly in patches."""
        rows, columns = ranges.shape
        patches = rng.random((rows // 12 + 1, columns // 8 + 1)) < share / 3
        patches = patches.repeat(12, axis=0).repeat(8, axis=1)[:rows, :columns]
        return patches | (rng.random(ranges.shape, dtype=np.float32) < share * 2 / 3)

    late, false = some(acoustics.multipath), np.full_like(met, FALSE_ECHO)
    detour = rng.uniform(1.08, 1.6, len(ranges) // 12 + 1).repeat(12)[: len(ranges), None]
    early = rng.random(ranges.shape, dtype=np.float32) / max(acoustics.water_column, 1e-9)
    layers = [
        (~late & ~some(acoustics.dropouts), ranges, met),
        (late, ranges * detour, false),
        (early < 0.9, np.minimum(ranges, scene.side) * (early + 0.03), false),
        ((met >= 0) & some(acoustics.second_echoes), bed_ranges, np.full_like(met, BED)),
    ]
    picked = [(np.nonzero(mask & np.isfinite(far)), far, who) for mask, far, who in layers]
    fan, beam = np.concatenate([at for at, _, _ in picked], axis=1)
    along = np.concatenate([far[at] for at, far, _ in picked])
    along += rng.normal(size=len(along)) * (acoustics.noise + acoustics.noise_per_m * along)
    xyz = fans.origins[fan] + fans.directions(fan, beam) * along[:, None]
    for index, count in zip((fan, beam), ranges.shape, strict=True):
        xyz[:, 2] += rng.normal(0, acoustics.wobble, count)[index]
    intensity = USUAL_INTENSITY * np.exp(fading.normal(strength[fan, beam], FADING))
    return np.column_stack([xyz, intensity]), np.concatenate([who[at] for at, _, who in picked])


def _brightness(rng: Rng, fans: Fans, ranges: Array, met: Array) -> Array:
    """Log echo strength: speckle fixed to the scene, so that the next fans repeat the same arcs."""
    heard = np.isfinite(ranges)
    along = np.where(heard, ranges, 0)
    out = along * np.sin(fans.angles)
    x, y = (fans.origins[:, [axis]] + out * fans.bearings[:, [axis]] for axis in (0, 1))
    cells = [np.floor(c / SPECKLE_CELL).astype(np.int32) for c in (x, y, along)]
    speckle = rng.standard_normal(2**16, dtype=np.float32)
    material = np.append(rng.normal(0.4, 0.5, met.max() + 1), 0).astype(np.float32)
    strength = speckle[(cells[0] * 251 + cells[1] * 7919 + cells[2] * 104729) & 0xFFFF]
    strength += material[met] + 0.15 * rng.standard_normal(ranges.shape, dtype=np.float32)
    return np.where(heard, strength, np.float32(-3))


def _off_axis(beams: Array | int, width: float) -> Array:
    """How much of its log strength an echo loses in a beam that is so many aside."""
    return np.asarray(2 * (beams / width) ** 2, np.float32)


def _brightest(strength: Array, arc_beams: float) -> tuple[Array, Array]:
    """For each beam, the flat index of the beam whose echo it hears loudest, and how loud."""
    source = np.arange(strength.size, dtype=np.int32).reshape(strength.shape)
    for axis, width in ((0, arc_beams / 9), (1, arc_beams * 0.8)):
        loudest, winner = strength.copy(), source.copy()
        for shift in range(1, int(width * 1.3) + 1):
            lower, upper = ((slice(None),) * axis + (s,) for s in np.s_[:-shift, shift:])
            for here, there in ((lower, upper), (upper, lower)):
                heard = strength[there] - _off_axis(shift, width)
                np.copyto(winner[here], source[there], where=heard > loudest[here])
                np.maximum(loudest[here], heard, out=loudest[here])
        strength, source = loudest, winner
    return source, strength


def _blurred(ranges: Array, beams: float) -> Array:
    """The mean of each range and the nearby ones that come from much the same place."""
    heard = np.where(np.isfinite(ranges), ranges, 1e4).astype(np.float32)
    for axis, width in ((0, beams / 4), (1, beams / 2)):
        total, count = heard.copy(), np.ones_like(heard)
        for shift in range(1, round(width) + 1):
            for way in (shift, -shift):
                beside = np.roll(heard, way, axis)
                alike = np.abs(beside - heard) < 0.3
                total += beside * alike
                count += alike
        heard = total / count
    return np.where(np.isfinite(ranges), heard, np.inf)


def _runs(rng: Rng, shape: tuple[int, ...], arc_beams: float) -> Array:
    """The same for runs of beams that follow one of their number, over several fans."""
    fans, beams = shape
    repeats, off_centre = int(40 ** rng.random()), rng.choice([0.0, 0.5, 1.0])
    leaders = np.empty((fans // repeats + 1, beams), dtype=np.intp)
    for row in leaders:
        lengths = np.maximum(np.rint(arc_beams * rng.uniform(0.53, 1.53, beams)), 1).astype(int)
        lengths[0] = rng.integers(1, lengths[0] + 1)
        behind = lengths * (0.5 + off_centre * rng.uniform(-0.5, 0.5, beams))
        row[:] = np.repeat(np.cumsum(lengths) - behind, lengths)[:beams]
    within = leaders.repeat(repeats, axis=0)[:fans].clip(0, beams - 1)
    return within + beams * np.arange(fans)[:, None]
