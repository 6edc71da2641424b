"""Where in the beam an echo came from.

A range says that the cap of that radius across the cone touches the bed, and is nowhere buried
in it. To first order that is a sounding at the touching point.
"""

from dataclasses import astuple, dataclass
from functools import cache

import numpy as np

from leadline.core.arrays import Array
from leadline.surfaces.gp import GaussianProcess, blocks

SAME_AIM = np.radians(0.5)
DRIFT = 0.4  # of the width's sigma: by how much a soft beam may have narrowed at 45° of incidence
DRAWS = 32  # plausible beds under each cap
LEAST_GAIN = 0.4  # even a grazing ping is not trusted in height beyond this share of its range


def _rings(*rings: tuple[float, int]) -> Array:
    """Places on the cap as complex numbers, with the rim at modulus 1."""
    return np.concatenate([r * np.exp(2j * np.pi * np.arange(n) / n) for r, n in rings])


_NODES = _rings((0, 1), (0.55, 4), (1, 8))  # where the bed is predicted
_PLACES = _rings((0, 1), (0.25, 6), (0.5, 12), (0.75, 18), (1, 60))  # where it may touch


@dataclass(frozen=True)
class Echoes:
    """Pings that had an echo: (n, 3) origins, (n, 3) unit axes and ranges."""

    origins: Array
    axes: Array
    ranges: Array

    def __len__(self) -> int:
        return len(self.ranges)

    def __getitem__(self, rows: Array | slice | list[int]) -> "Echoes":
        return Echoes(self.origins[rows], self.axes[rows], self.ranges[rows])

    def __add__(self, more: "Echoes") -> "Echoes":
        return Echoes(*map(np.concatenate, zip(astuple(self), astuple(more), strict=True)))

    def cap(self, places: Array, half_width: float) -> Array:
        """(n, k, 3) points at (k,) or (n, k) places on each echo's cap."""
        x, y, z = self.axes.T
        pan = np.arctan2(y, x)
        side = np.column_stack([-np.sin(pan), np.cos(pan), 0 * pan])
        up = np.column_stack([-z * np.cos(pan), -z * np.sin(pan), np.hypot(x, y)])
        spread = np.tan(half_width) * places[..., None]
        rays = self.axes[:, None] + spread.real * up[:, None] + spread.imag * side[:, None]
        rays /= np.sqrt(1 + np.abs(spread) ** 2)
        return self.origins[:, None] + self.ranges[:, None, None] * rays


def touching_points(echoes: Echoes, half_width: float, bed: GaussianProcess) -> tuple[Array, Array]:
    """(n, 3) soundings, and the sigma that each has from doubt about where its cap touched.

    Each plausible bed touches the cap somewhere. The sounding lies at the mean of those places,
    lowered by the mean gap between cap and bed there: a wide beam rides on the high spots.
    """
    if half_width == 0:
        return echoes.cap(np.zeros(1), 0)[:, 0], np.zeros(len(echoes))
    burial = _plausible_burials(echoes.cap(_NODES, half_width), bed)
    everywhere = burial @ _interpolation_to_places()
    place = _PLACES[everywhere.argmax(axis=2)].mean(axis=1)
    gap = everywhere.max(axis=2) - np.einsum("ndk,kn->nd", burial, _interpolation(place))
    points = echoes.cap(place[:, None], half_width)[:, 0]
    points[:, 2] -= gap.mean(axis=1)
    return points, gap.std(axis=1)


def level_touching_points(echoes: Echoes, half_width: float) -> Array:
    """The same if the bed were level, for when there is no map yet."""
    tilt = np.arccos(-echoes.axes[:, 2].clip(-1, 1))
    place = -np.minimum(1, tilt / max(half_width, 1e-9))
    return echoes.cap(place[:, None], half_width)[:, 0]


def error_gains(points: Array, origins: Array, normals: Array) -> Array:
    """(n, 2) height errors for a metre of range error, and for a radian of aiming error."""
    rays = points - origins
    ranges = np.linalg.norm(rays, axis=1)
    along = np.einsum("nd,nd->n", rays, normals) / ranges
    across = np.sqrt(((normals**2).sum(axis=1) - along**2).clip(min=0))
    return np.column_stack([np.maximum(np.abs(along), LEAST_GAIN), ranges * across])


def width_gains(points: Array, normals: Array) -> Array:
    """(n, 2): how much too high soundings lie for a radian of each error in the half-width.

    One is a width that is wrong throughout. The other is a width that changes with the angle of
    incidence, as it does where a fading echo must pass a threshold.
    """
    facing, across = error_gains(points, np.zeros(3), normals).T
    tangent = across / np.linalg.norm(points, axis=1) / facing
    return np.column_stack([across, across * DRIFT * np.minimum(tangent**2, 3)])


def axes_to_touch(targets: Array, normals: Array, half_width: float) -> Array:
    """The unit axes whose cones first meet the bed at (n, 3) targets."""
    rays, normals = _unit(targets), _unit(normals)
    away = normals - np.einsum("nd,nd->n", normals, rays)[:, None] * rays
    lean = np.linalg.norm(away, axis=1, keepdims=True)
    return _unit(rays + np.tan(half_width) * away / np.maximum(lean, 0.05))


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _plausible_burials(nodes: Array, bed: GaussianProcess) -> Array:
    """(n, DRAWS, nodes) depths of each cap's nodes below draws of the bed, about their mean."""
    count, size = nodes.shape[:2]
    mean, covariance = np.empty((count, size)), np.empty((count, size, size))
    for rows in blocks(count, 12):
        heights, joint = bed.joint(nodes[rows, :, :2].reshape(-1, 2))
        mean[rows] = heights.reshape(-1, size) - nodes[rows, :, 2]
        own = np.arange(len(heights) // size)
        covariance[rows] = joint.reshape(len(own), size, len(own), size)[own, :, own]
    variances, modes = np.linalg.eigh(covariance)
    root = (modes * np.sqrt(variances.clip(min=0))[:, None]) @ modes.transpose(0, 2, 1)
    burial = mean[:, None] + _normals() @ root
    return burial - burial.mean(axis=2, keepdims=True)


@cache
def _normals() -> Array:
    """Fixed draws with exactly zero mean and unit covariance."""
    half = np.linalg.qr(np.random.default_rng(0).standard_normal((DRAWS // 2, len(_NODES))))[0]
    return np.vstack([half, -half]) * np.sqrt(DRAWS / 2)


def _interpolation(places: Array) -> Array:
    """(nodes, places) weights. Gaussians this wide interpolate almost as polynomials do."""
    known, wanted = (np.exp(-0.1 * np.abs(_NODES[:, None] - p) ** 2) for p in (_NODES, places))
    return np.linalg.solve(known, wanted)


@cache
def _interpolation_to_places() -> Array:
    return _interpolation(_PLACES)
