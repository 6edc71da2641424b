"""A hole's deepest point, and how sure its depth is."""

from typing import NamedTuple

import numpy as np

from leadline.change.estimate import Estimate
from leadline.change.scour.ambient import AmbientBed
from leadline.change.scour.face import REPOSE, Face
from leadline.core.arrays import Array
from leadline.core.surface import Z95
from leadline.surfaces.fit import FittedBed

_WITNESSES = 12  # the soundings nearest to a place, which its level may not lie below


class Bottom(NamedTuple):
    """A place, the bed's elevation there, and its depth below the ambient bed."""

    xy: Array
    lowest: Estimate
    depth: Estimate


def deepest_point(
    bed: FittedBed, ambient: AmbientBed, seen: Array, faces: list[Face], slope: float
) -> Bottom:
    """The deepest of the `seen` places on the open bed, and of those at piles' faces."""
    at_faces = [bottom_at_face(face, ambient) for face in faces]
    sounded = [each for each, face in zip(at_faces, faces, strict=True) if face.sounded.any()]
    if len(seen):
        # The walls may run on to a point under a gap that was only taken for a pile.
        gap = max((face.pile.reach for face in faces if face.pile.found == "gap"), default=0.0)
        sounded.append(_on_open_bed(bed, ambient, seen, slope, gap))
    xy, lowest, depth = max(sounded or at_faces, key=lambda each: each.depth.value)
    low = min(each.lowest.low for each in at_faces + sounded)
    high = max(each.depth.high for each in at_faces + sounded)
    return Bottom(xy, lowest._replace(low=low), depth._replace(high=high))


def bottom_at_face(face: Face, ambient: AmbientBed) -> Bottom:
    level, sigma = ambient.predict(face.xy)
    row = face.lowest_row(level)
    lowest = Estimate(float(face.z[row]), float(face.low.min()), float(face.high[row]))
    depth = lowest.below(level[row])._replace(high=float((level - face.low).max()))
    return Bottom(face.xy[row], lowest, depth.widened(sigma[row], least=0))


def _on_open_bed(
    bed: FittedBed, ambient: AmbientBed, xy: Array, slope: float, gap: float
) -> Bottom:
    z, sigma = bed.predict(xy)
    # Of many noisy depths the greatest is too great, and at a cliff's foot a surface overshoots.
    row = int((ambient.height(xy) - z - sigma).argmax())
    distance = np.hypot(*(bed.soundings[:, :2] - xy[row]).T)
    near = np.argpartition(distance, range(_WITNESSES))[:_WITNESSES]
    value = max(z[row], bed.soundings[near, 2].min())
    # The walls may run on to a point between the soundings, or where a wide beam cannot reach.
    hidden = slope * (distance[near[:3]].mean() + gap) + REPOSE * bed.beam_radius
    # Kriging smooths a narrow pit, whose own soundings lie deeper.
    floor = min(z[row], bed.soundings[near, 2].min() + Z95 * bed.scatter)
    low = floor - np.hypot(Z95 * sigma[row], hidden)
    lowest = Estimate(float(value), float(low), float(value + Z95 * sigma[row]))
    (level,), (doubt,) = ambient.predict(xy[[row]])
    return Bottom(xy[row], lowest, lowest.below(level).widened(doubt, least=0))
