"""The bed along a pile's face, from the nearest soundings themselves."""

from dataclasses import dataclass

import numpy as np

from leadline.change.estimate import Estimate
from leadline.change.piles import Pile, distance_to_piles
from leadline.change.scour.piers import upright_points
from leadline.core.arrays import Array
from leadline.core.surface import Z95
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.neighbours import nearest, plan_tree
from leadline.surfaces.planes import robust_planes

REPOSE = 0.84  # tan 40°: how steeply sediment may fall away where no sounding shows it
_STEEPEST = 2 * REPOSE  # about 60°, for the sides of a trench
_STAND_OFF = 0.7  # of the widest gap that chance leaves: round most of a face, it is no chance
_FEWEST, _MOST = 12, 1500  # soundings behind the level at one place
_COMPASS = ["east", "north-east", "north", "north-west"]
_COMPASS += ["west", "south-west", "south", "south-east"]


@dataclass(frozen=True, eq=False)
class Face:
    """The bed at places round a pile.

    Attributes:
        xy: (n, 2) places on its outline, and under it wherever the sonar saw bed there.
        z, low, high: the bed's elevation at each, and its interval.
        sounded: whether soundings lie next to each.
        gap: how far off the nearest are.
        band: how far from the outline the face's own echoes scatter.
        watched_low: if a fixed head sounded all of it that is in view, the lowest that its map
            allows anywhere round it.
    """

    pile: Pile
    xy: Array
    z: Array
    low: Array
    high: Array
    sounded: Array
    gap: Array
    band: float
    watched_low: float | None = None

    def lowest_row(self, datum: Array | float = 0.0) -> int:
        """The sounded place furthest below a datum or, with none, the nearest to soundings."""
        rank = np.where(self.sounded, self.z - datum, np.inf) if self.sounded.any() else self.gap
        return int(rank.argmin())

    @property
    def lowest(self) -> Estimate:
        row = self.lowest_row()
        return Estimate(float(self.z[row]), float(self.low.min()), float(self.high[row]))

    @property
    def has_bed_inside(self) -> bool:
        return bool((self.pile.distance(self.xy) < -self.pile.diameter / 4).any())

    @property
    def blind_sides(self) -> tuple[str, ...]:
        """Points of the compass, with +y as north, on which some of the face was not sounded."""
        bearing = np.angle(self.pile.outwards(self.xy[~self.sounded]) @ [1, 1j])
        return tuple(_COMPASS[n] for n in np.unique(np.round(bearing * 4 / np.pi).astype(int) % 8))


def sound_face(bed: FittedBed, raw: Array, pile: Pile, piles: list[Pile]) -> Face:
    """Fit a small plane to the soundings next to each place on one of some piles' outlines."""
    if bed.scanned:
        return _scanned_face(bed, pile)
    width, band = max(pile.diameter, bed.spacing), _echo_band(bed, pile)
    around, beneath = _soundings_near(bed, pile, band)
    # Soundings that are sparse for the pile's size cannot show its face, however they lie.
    reach = min(max(2.5 * bed.spacing, width / 10), max(width / 2, 1.0))
    # Enough to average the noise of a thick bed, but from no more than a sector of the face.
    count = min((250 * bed.scatter / width) ** 2, (0.4 * width / bed.spacing) ** 2)
    count = int(np.clip(count, _FEWEST, _MOST))

    xy = pile.outline(reach / 2)
    clear = xy + band * pile.outwards(xy)
    exposed = distance_to_piles([other for other in piles if other is not pile], clear) > band
    exposed |= not exposed.any()
    places = _levels(around, xy[exposed], clear[exposed], count, reach, width)
    if np.median(places[:, -1]) > _STAND_OFF * reach:
        reach *= _STAND_OFF
    if len(beneath) >= 3 * count:
        xy = beneath[:: len(beneath) // 200 + 1, :2]
        under = _levels(beneath, xy, xy, count, bed.spacing, width)
        places = np.r_[places, under[under[:, -1] <= bed.spacing]]
    z, low, high, gap = places[:, 2:].T
    for stray in _strays(raw, around, pile, band, reach):  # each may lie in a narrow trench
        away = np.hypot(*(places[:, :2] - stray[:2]).T)
        low[away.argmin()] = min(low[away.argmin()], stray[2] - _STEEPEST * away.min())
    return Face(pile, places[:, :2], z, low, high, gap <= reach, gap, band)


def _scanned_face(bed: FittedBed, pile: Pile) -> Face:
    """A beam must stand off from a face, so the scan's own map carries the bed on to it."""
    xy = pile.outline(bed.spacing / 4)
    outwards, (z, sigma) = pile.outwards(xy), bed.predict(xy)
    gap, rows = (each[:, 0] for each in nearest(plan_tree(bed.soundings), xy, 1))
    stand_off = pile.distance(bed.soundings[rows, :2]).clip(min=bed.beam_radius)
    clear = xy + 0.02 * pile.diameter * outwards
    sounded = bed.measured(clear) & (gap <= max(pile.diameter, 1.0))
    # From where the beam reached, the bed may fall away more steeply than the map has it, or less.
    edge, doubt = bed.predict(xy + stand_off[:, None] * outwards)
    mapped = np.minimum(z - Z95 * sigma, edge - Z95 * doubt - REPOSE * stand_off * sounded)
    low = np.where(sounded, mapped, np.minimum(mapped, bed.soundings[rows, 2] - _STEEPEST * gap))
    watched = sounded.any() and not (bed.measured.in_view(clear) & ~sounded).any()
    least = float(mapped.min()) if watched else None
    high = z + np.hypot(Z95 * sigma, (edge - z).clip(min=0) / 2)
    return Face(pile, xy, z, low, high, sounded, gap, 0.0, least)


def _levels(
    soundings: Array, xy: Array, clear: Array, count: int, reach: float, width: float
) -> Array:
    """Rows of x, y, z, low, high and gap, from the soundings nearest to the `clear` places."""
    distance, rows = nearest(plan_tree(soundings), clear, count)
    near = soundings[rows] - np.c_[xy, np.zeros(len(xy))][:, None]
    planes, residuals = robust_planes(near)
    lower, upper = np.quantile(residuals, [0.25, 0.75], axis=1)
    middle = (lower + upper) / 2  # between the layers of a double bed
    thickness = np.maximum(upper - lower, np.quantile(upper - lower, 0.75))
    # A plane passes over a narrow trench, so the closest soundings also count by themselves.
    gap, closest = distance[:, :3].mean(axis=1), near[:, : max(count // 4, 3), 2]
    edge = closest.mean(axis=1)
    amid = (near[..., 2] - residuals).mean(axis=1) + middle
    z = np.minimum(amid, edge + thickness / np.sqrt(closest.shape[1]))
    # The slope is carried on to the face only downwards, and never past the soundings.
    z = np.minimum(z, np.where(gap <= reach, planes[:, 2] + middle, np.inf))
    z = np.maximum(z, near[..., 2].min(axis=1))

    # The passes of a thick bed are offset as wholes, so averaging leaves some of its thickness.
    doubt = thickness * (0.25 + Z95 * 1.5 / np.sqrt(rows.shape[1]))
    # A gap that is wide for the pile can hide a whole vortex trench, whose sides are steeper.
    trench = np.interp(gap / width, (0.15, 0.4), (REPOSE, _STEEPEST))
    steepest = np.hypot(planes[:, 0], planes[:, 1]).clip(trench, _STEEPEST)
    unsounded = gap + np.hypot(*(clear - xy).T)
    edge_low = np.minimum(edge, closest[:, :3].min(axis=1) + thickness)
    low = np.minimum(z, edge_low - steepest * unsounded) - doubt
    high = np.where(gap <= reach, z, np.maximum(z, edge + REPOSE * unsounded)) + doubt
    return np.c_[xy, z, low, high, gap]


def _strays(raw: Array, bed: Array, pile: Pile, band: float, reach: float) -> Array:
    """Soundings at the face that were classed as noise, but lie only just below all of its bed."""
    raw, bed = (
        near[(pile.distance(near) > band) & (pile.distance(near) < band + reach)]
        for near in (_within(xyz, pile, band + reach) for xyz in (raw, bed))
    )
    under = bed[:, 2].min(initial=np.inf) - raw[:, 2]
    return raw[(under > 0) & (under < 2 * reach)]


def _echo_band(bed: FittedBed, pile: Pile) -> float:
    """Echoes from the foot of a face may be classed as bed, and would make it seem sounded."""
    if pile.found == "gap":
        return 0.0
    widest = pile.diameter / 4 + pile.sigma
    near = _within(upright_points(bed), pile, widest)
    near = near[np.abs(pile.distance(near)) < widest]
    foot = near[near[:, 2] <= np.quantile(near[:, 2], 0.2)] if len(near) else near
    scatter = 1.5 * np.quantile(pile.distance(foot), 0.95) if len(foot) else 0.0
    return float(min(max(scatter, 0.3 * bed.spacing), widest))


def _soundings_near(bed: FittedBed, pile: Pile, band: float) -> tuple[Array, Array]:
    """Those outside the face's band of echoes, and those inside it."""
    near = _within(bed.soundings, pile, 2 * pile.diameter + 20 * bed.spacing)
    if np.count_nonzero(pile.distance(near) > band) < _MOST:
        near = bed.soundings
    distance = pile.distance(near)
    return near[distance > min(band, distance.max() / 2)], near[
        distance < -max(band, pile.diameter / 4)
    ]


def _within(points: Array, pile: Pile, margin: float) -> Array:
    return points[(np.abs(points[:, :2] - pile.centre) < pile.reach + margin).all(axis=1)]
