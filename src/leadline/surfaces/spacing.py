"""How far apart a survey's soundings lie, whether they fill an area or follow lines."""

import numpy as np
from scipy.spatial import Delaunay

from leadline.core.arrays import Array
from leadline.surfaces.zorder import ZOrder

_SAMPLE = 1_500
_SLENDER = 6.0  # a triangle's height over its base: it joins two lines


def areal_spacing(points: Array | ZOrder) -> float:
    """The side of the square that a sounding stands for; on survey lines, half their distance.

    Counting squares needs many lines, so a few are found by the triangles between them.
    """
    points = points if isinstance(points, ZOrder) else ZOrder.of(points)
    spacing, count = points.spacing(), len(points.xyz)
    xy = points.xyz[np.random.default_rng(0).choice(count, min(count, _SAMPLE), False), :2]
    corners = np.unique((xy - xy.min(axis=0)) @ (1, 1j))
    if len(corners) < 10:
        return spacing
    mesh = Delaunay(np.c_[corners.real, corners.imag], qhull_options="QJ")
    sides = np.diff(corners[mesh.simplices[:, [0, 1, 2, 0]]])
    base = np.abs(sides).min(axis=1)
    height = np.abs((sides[:, 0] * sides[:, 1].conj()).imag) / base
    weight = base * height.clip(max=np.quantile(height, 0.9)) + 1e-12
    slender, gap = (
        np.quantile(each, 0.5, weights=weight, method="inverted_cdf")
        for each in (height / base, height)
    )
    return max(spacing, float(gap) / 2) if slender > _SLENDER else spacing
