"""Scour holes of known size, and dense surveys of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from leadline.core.arrays import Array, Rng
from leadline.core.grid import Grid

# Share of the full depth against the share of the way from the pile to the rim.
PROFILES = {
    "cone": lambda u: np.clip(1 - u, 0, None),
    "bowl": lambda u: np.clip(1 - u**2, 0, None),
    "funnel": lambda u: np.clip(1 - u, 0, None) ** 1.5,
    "cosine": lambda u: np.cos(np.pi / 2 * np.minimum(u, 1)) ** 2,
    "bell": lambda u: np.exp(-3 * u**2),
}
SHAPES = ("horseshoe", "edge", "group")


@dataclass(frozen=True)
class KnownHole:
    """A hole round a pile at the origin, in a sloping, rippled bed. Sizes are in metres.

    Attributes:
        depth: at the pile's upstream face, which is the deepest point.
        reach: the mean distance from the pile to the rim.
        flow_deg: the direction of flow, anticlockwise from +x.
        tail: how much further the rim is downstream, as a share of `reach`.
        lee: how much shallower the hole is downstream, as a share of `depth`.
        ripple_fade: the share by which ripples shrink at the bottom of the hole.
    """

    depth: float = 1.5
    reach: float = 3.0
    pile_diameter: float = 1.2
    profile: str = "cone"
    flow_deg: float = 20.0
    tail: float = 0.25
    lee: float = 0.25
    level: float = -8.0
    slope: tuple[float, float] = (0.02, -0.01)
    ripple_amplitude: float = 0.02
    ripple_length: float = 0.7
    ripple_fade: float = 0.5

    @classmethod
    def random(cls, rng: Rng, radius: float | None = None) -> "KnownHole":
        """Any size from a tank to a wind farm or, given a `radius`, one that fits within it."""
        depth, reach, tail = (
            rng.uniform(0.7, 1.8),
            1 / np.tan(np.radians(rng.uniform(20, 33))),
            0.35,
        )
        scale = np.exp(rng.uniform(np.log(0.08), np.log(8)))
        if radius is not None:
            scale = rng.uniform(0.55, 0.8) * radius / (0.5 + depth * reach * (1 + tail))
        return cls(
            depth=scale * depth,
            reach=scale * depth * reach,
            pile_diameter=scale * (rng.random() < 0.8),
            profile=str(rng.choice(list(PROFILES))),
            flow_deg=rng.uniform(0, 360),
            tail=rng.uniform(0, tail),
            lee=rng.uniform(0, 0.4),
            level=-6 * scale,
            slope=(rng.uniform(-0.05, 0.05), rng.uniform(-0.05, 0.05)),
            ripple_amplitude=scale * depth * rng.uniform(0.005, 0.03),
            ripple_length=scale * depth * rng.uniform(0.25, 0.9),
            ripple_fade=rng.random(),
        )

    @property
    def radius(self) -> float:
        """From the origin to the furthest part of the rim."""
        return self.pile_diameter / 2 + self.reach * (1 + self.tail)

    def lowering(self, xy: Array) -> Array:
        """How far scour has lowered the bed."""
        distance = np.hypot(xy[:, 0], xy[:, 1])
        downstream = np.cos(np.arctan2(xy[:, 1], xy[:, 0]) - np.radians(self.flow_deg))
        way = (distance - self.pile_diameter / 2).clip(min=0) / self.reach
        lee = self.lee * (1 + downstream) / 2 * (self.pile_diameter > 0)
        return self.depth * (1 - lee) * PROFILES[self.profile](way / (1 + self.tail * downstream))

    def height(self, xy: Array) -> Array:
        flow = np.radians(self.flow_deg)
        along, across = (xy @ [[np.cos(flow), -np.sin(flow)], [np.sin(flow), np.cos(flow)]]).T
        wave = 2 * np.pi / self.ripple_length
        ripples = np.sin(wave * along + 1.2 * np.sin(wave * across / 4.3) + self.flow_deg)
        lowering = self.lowering(xy)
        ripples *= self.ripple_amplitude * (1 - self.ripple_fade * lowering / self.depth)
        return self.level + xy @ self.slope + ripples - lowering

    @cached_property
    def volume(self) -> float:
        """Of the hole outside the pile, by the midpoint rule in polar coordinates."""
        step, turns = 2 * self.radius / 800, 180
        distance = self.pile_diameter / 2 + step * (np.arange(800) + 0.5)
        places = distance * np.exp(2j * np.pi * np.arange(turns)[:, None] / turns)
        lowering = self.lowering(np.c_[places.real.ravel(), places.imag.ravel()])
        return float((lowering.reshape(turns, -1) @ distance).sum() * step * 2 * np.pi / turns)

    def survey(
        self,
        rng: Rng,
        soundings: int = 40_000,
        *,
        noise: float | None = None,
        half_width: float | None = None,
        pile_points: bool = True,
        shadow_deg: float | None = None,
        fliers: float = 0.0,
    ) -> Array:
        """(n, 3) scattered soundings over a square.

        Args:
            noise: one sigma; by default 1% of the depth.
            pile_points: whether the pile shows as points, or only as a gap.
            shadow_deg: the direction in which the pile hides the bed from a sonar at the rim.
            fliers: the share of soundings that are wrong by about the hole's depth.
        """
        noise = 0.01 * self.depth if noise is None else noise
        xy = rng.uniform(-1, 1, (soundings, 2)) * (half_width or 2 * self.radius)
        xy = xy[np.hypot(xy[:, 0], xy[:, 1]) > self.pile_diameter / 2]
        if shadow_deg is not None:
            xy = xy[~self._shadowed(xy, shadow_deg)]
        xyz = np.c_[xy, self.height(xy) + rng.normal(0, noise, len(xy))]
        wrong = rng.random(len(xy)) < fliers
        xyz[wrong, 2] += rng.normal(0, self.depth, wrong.sum())
        if pile_points and self.pile_diameter:
            xyz = np.r_[xyz, self._pile(rng, soundings // 10, noise, shadow_deg)]
        return xyz

    def _shadowed(self, xy: Array, shadow_deg: float) -> Array:
        place = (xy[:, 0] + 1j * xy[:, 1]) * np.exp(-1j * np.radians(shadow_deg))
        sonar = 1.5 * self.radius
        half_width = max(self.pile_diameter, 0.2 * self.radius) / 2 * (1 + place.real / sonar)
        start = 0 if self.pile_diameter else 0.3 * self.radius  # a rock's shadow, with no pile
        return (place.real > start) & (np.abs(place.imag) < half_width)

    def _pile(self, rng: Rng, count: int, noise: float, shadow_deg: float | None) -> Array:
        span = 180 if shadow_deg is None else 85
        angle = np.radians((shadow_deg or 0) + 180 + rng.uniform(-span, span, count))
        unit = np.c_[np.cos(angle), np.sin(angle)]
        foot = self.height(unit * self.pile_diameter / 2)
        xy = unit * (self.pile_diameter / 2 + rng.normal(0, noise / 2, (count, 1)))
        return np.c_[xy, rng.uniform(foot, self.level + 1.5 * self.depth)]


@dataclass(frozen=True, eq=False)
class CarvedHole:
    """A hole that vortices dug and sliding sand widened, to be cut into any bed.

    Attributes:
        lowering: of the bed on `grid`; negative where sand or rock armour was added.
        piles: rows of x, y and diameter.
    """

    grid: Grid
    lowering: Array
    piles: Array

    @classmethod
    def random(cls, rng: Rng, shape: str, depth: float) -> "CarvedHole":
        """About the origin: a horseshoe and its wake, edge scour behind armour, or a pile group."""
        grid = Grid(-5 * depth, -5 * depth, depth / 20, 200, 200)
        flow = np.exp(2j * np.pi * rng.random())
        places = (grid.centres() @ [1, 1j] / flow / depth).reshape(grid.shape)
        piles, width, vortices, digs, heap = _layout(rng, shape, places)
        offsets = places[..., None] - vortices
        repose = np.tan(np.radians(rng.uniform(29, 36) - 5 * np.cos(np.angle(offsets))))
        dug = (digs - repose * np.abs(offsets)).max(axis=-1).clip(min=0)
        uneven = ndimage.gaussian_filter(rng.normal(size=grid.shape), 10)
        dug = ndimage.gaussian_filter(dug * (1 + 0.06 * uneven / uneven.std()), 1.2)
        lowering = dug * (1 - heap) - 0.25 * heap
        centres = piles * flow * depth
        rows = np.c_[centres.real, centres.imag, np.full(len(piles), width * depth)]
        return cls(grid, lowering * depth, rows)

    @cached_property
    def _scoured(self) -> Array:
        return self.lowering.ravel().clip(min=0) * self._open(self.grid.centres())

    @property
    def depth(self) -> float:
        return float(self._scoured.max())

    @property
    def volume(self) -> float:
        return float(self._scoured.sum() * self.grid.cell**2)

    @property
    def extent(self) -> Array:
        """Positions throughout the hole."""
        return self.grid.centres()[self._scoured > 0.01 * self.depth]

    def cut_into(self, rng: Rng, xyz: Array) -> Array:
        """Lower (n, 3) soundings, which keep their spacing and noise, and add the piles' faces."""
        cut = xyz - self.grid.sample(self.lowering, xyz)[:, None] * (0, 0, 1)
        parts = [cut[self._open(xyz)]]
        for x, y, diameter in self.piles:
            turn = np.exp(2j * np.pi * rng.random(1500)) * diameter * rng.normal(0.5, 0.01, 1500)
            xy = np.c_[x + turn.real, y + turn.imag]
            foot = cut[KDTree(cut[:, :2]).query(xy)[1], 2]
            parts.append(np.c_[xy, rng.uniform(foot, foot.max() + self.depth + 2)])
        return np.concatenate(parts)

    def _open(self, xy: Array) -> Array:
        return (cdist(xy[:, :2], self.piles[:, :2]) > self.piles[:, 2] / 2).all(axis=1)


def _layout(rng: Rng, shape: str, places: Array) -> tuple[Array, float, Array, Array, Array]:
    """Piles, their width, where vortices dig and how deep, and how much is heaped on each place.

    Positions are complex, in units of the hole's depth, with the flow along the real axis.
    """
    arc = np.linspace(-1, 1, 15)
    horseshoe, fading = -np.exp(2.2j * arc), 1 - rng.uniform(0.2, 0.45) * arc**2
    if shape == "edge":
        heap = (3 - np.abs(places + 1.2) / 0.6).clip(0, 1)
        return np.array([-1.2 + 0j]), 0.7, -1.2 + 2.4 * np.exp(0.7j * arc), fading, heap
    if shape == "group":
        piles = rng.uniform(0.55, 0.75) * np.array([-1 - 1j, -1 + 1j, 1 - 1j, 1 + 1j])
        digs = np.outer([1, *rng.uniform(0.7, 0.95, 3)], fading).ravel()
        return piles, 0.45, (piles[:, None] + 0.25 * horseshoe).ravel(), digs, 0 * places.real
    width, behind = rng.uniform(0.55, 0.9), np.linspace(0, 1, 8)
    wake = width * (0.3 + 0.55j) + behind * (rng.uniform(1.2, 2) + 0.5j)
    vortices = np.r_[0.6 * width * horseshoe, wake, wake.conj()]
    digs = np.r_[fading, np.tile(fading[0] * (1 - 0.7 * behind), 2)]
    heap = 0.9 * (1 - np.abs(places - 3) ** 2).clip(min=0)
    return np.zeros(1, complex), width, vortices, digs, heap
