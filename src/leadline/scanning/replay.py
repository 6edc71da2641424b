"""The bed that a ping log describes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.grid import Grid
from leadline.core.origin import Origin
from leadline.core.ping import Ping, Reach
from leadline.core.surface import Surface
from leadline.devices.rigfile import RigFile, read_rig
from leadline.io.pinglogs.earlier import EarlierMap, read_earlier
from leadline.io.pinglogs.reading import DECIMALS, PingLog, ScanSettings, read_log
from leadline.io.pinglogs.site import Site
from leadline.scanning.planner import Planner
from leadline.scanning.structures import Skyline
from leadline.surfaces.coverage import Coverage
from leadline.surfaces.piles import Pile

CELLS_ACROSS = 200
_PING_REACH = 2.5  # spacings; the planner leaves plain bed sparsely pinged on purpose


@dataclass(frozen=True)
class PlacedSurface:
    """A surface in the scanner frame, seen from the site's."""

    local: Surface
    site: Site

    def predict(self, xy: ArrayLike, noise: bool = False) -> tuple[Array, Array]:
        height, sigma = self.local.predict(self._to_scanner(xy), noise)
        return height + self.site.z, sigma

    def sample(self, xy: ArrayLike, count: int, seed: int = 0) -> Array:
        return self.local.sample(self._to_scanner(xy), count, seed) + self.site.z

    def _to_scanner(self, xy: ArrayLike) -> Array:
        return self.site.to_scanner(np.atleast_2d(np.asarray(xy, dtype=float)))


@dataclass(frozen=True, eq=False)
class ScannedBed:
    """A scan's result in metres: in the site's frame if it has one, or else the scanner's.

    Attributes:
        echoes: (n, 3) points where the pings that were believed met the bed.
        centre, radius: the disc that was scanned.
        notes: sentences on what was assumed or left out.
        beam_radius: of the beam at the furthest echo.
        piles: those that the scan was given or noticed.
        hidden: tells which (m, 2) positions are in or behind one.
    """

    surface: Surface
    frame: Frame
    echoes: Array
    centre: tuple[float, float]
    radius: float
    notes: tuple[str, ...] = ()
    origins: tuple[Origin, ...] = ()
    beam_radius: float = 0.0
    piles: tuple[Pile, ...] = ()
    hidden: Callable[[Array], Array] = Skyline().hides

    @classmethod
    def of(cls, planner: Planner, site: Site, notes: tuple[str, ...] = ()) -> ScannedBed:
        surface, echoes = PlacedSurface(planner.surface(), site), planner.echoes()
        believed = site.to_site(echoes[np.isfinite(echoes[:, 0])])
        east, north, _ = site.head.tolist()
        furthest = np.linalg.norm(believed - site.head, axis=1).max(initial=0)
        beam = float(furthest * np.sin(np.radians(planner.beam_deg / 2)))
        skyline = Skyline(planner.piles)
        piles = tuple(
            replace(pile, corners=site.to_site(np.pad(pile.corners, ((0, 0), (0, 1))))[:, :2])
            for pile in planner.piles
        )
        notes += tuple(_note_on(pile, site) for pile in piles if pile.found != "given")
        if planner.setup.earlier:
            notes += ("A rescan: between its pings, the bed is taken from the earlier map.",)
        return cls(
            *(surface, site.frame, believed, (east, north), planner.radius, notes),
            beam_radius=beam,
            piles=piles,
            hidden=lambda xy: skyline.hides(site.to_scanner(xy)),
        )

    @property
    def grid(self) -> Grid:
        west, south = (middle - self.radius for middle in self.centre)
        return Grid(west, south, 2 * self.radius / CELLS_ACROSS, CELLS_ACROSS, CELLS_ACROSS)

    @property
    def spacing(self) -> float:
        """The distance between echoes, were they spread evenly over the disc."""
        return float(self.radius * np.sqrt(np.pi / max(len(self.echoes), 1)))

    def coverage(self, max_gap: float | None = None) -> Coverage:
        """The parts of the disc that gave echoes, and that no pile hides."""
        reach = _PING_REACH * self.spacing if max_gap is None else max_gap
        return Coverage(self.echoes, self.spacing, reach, (*self.centre, self.radius), self.hidden)

    def rasterise(self) -> tuple[Grid, Array, Array]:
        """A grid over the disc, with its elevation and sigma: NaN outside it and behind piles."""
        grid, xy = self.grid, self.grid.centres()
        inside = np.hypot(*(xy - self.centre).T) <= self.radius + grid.cell / np.sqrt(2)
        inside &= ~self.hidden(xy)
        elevation, sigma = np.full((2, grid.size), np.nan)
        elevation[inside], sigma[inside] = self.surface.predict(xy[inside])
        return grid, elevation.reshape(grid.shape), sigma.reshape(grid.shape)


def surface_from_log(path: str | Path, rig_file: str | Path | None = None) -> ScannedBed:
    """Rebuild a scan's surface from its log alone.

    With `rig_file`, the logged shaft angles go through that rig's geometry and calibration. The
    site and the sound speed stay as logged, since the rig may have moved since.

    The bed is always fitted as `adaptive` fits it, whichever strategy aimed the pings: the others
    ignore the beam's width and false echoes, so their sigma is not fit to measure scour by.

    Returns:
        The bed, in the site's frame if the log has one.

    >>> from leadline import scan, simulation
    >>> log = scan(simulation.SimulatedRig(simulation.load_bed("flat")), "tank", pings=10).log
    >>> len(surface_from_log(log).echoes)
    10
    """
    log = read_log(path)
    notes, rig = log.notes, None if rig_file is None else read_rig(rig_file, needs_feedback=False)
    if log.settings.strategy != "adaptive":
        notes += (f"Allowed for the beam and false echoes, as {log.settings.strategy} does not.",)
    notes += _notes_on(rig, log) if rig else ()
    bed = ScannedBed.of(planner_of_log(log, rig), log.settings.site, notes)
    return replace(bed, origins=(log.origin,))


def planner_of_log(log: PingLog, rig: RigFile | None = None) -> Planner:
    """The adaptive planner of a whole log, whose readings may go through another rig's geometry."""
    settings, pings = replace(log.settings, strategy="adaptive"), log.pings
    if all(ping.range_m is None for ping in pings):
        raise LeadlineError(
            f"{log.path}: none of its pings had an echo; scan again, facing the bed."
        )
    if rig:
        pings = [rig.config.geometry.ping(reading) for reading in log.readings]
        settings = replace(settings, beam_deg=rig.beam_deg, beam_sigma_deg=rig.beam_sigma_deg)
    return planner_of(pings, settings, Reach(), read_earlier(log.path, settings.earlier))


def planner_of(
    pings: Sequence[Ping], settings: ScanSettings, reach: Reach, earlier: EarlierMap | None
) -> Planner:
    """A scan's planner, told these pings all at once."""
    planner = Planner(
        settings.radius,
        settings.beam_deg,
        settings.seed,
        strategy=settings.strategy,
        reach=reach,
        tolerance=settings.tolerance,
        beam_sigma_deg=settings.beam_sigma_deg,
        piles=[Pile(np.reshape(corners, (-1, 2)), radius) for radius, *corners in settings.piles],
        earlier=earlier,
    )
    planner.tell_many(pings)
    return planner


def logged_piles(piles: Sequence[Pile], site: Site, radius: float) -> tuple[tuple[float, ...], ...]:
    """Those of a site's piles that a scan's beam could meet, as its log holds them."""
    near = [pile for pile in piles if pile.distance(site.head[None, :2])[0] < 2 * radius]
    if piles and not near:
        raise LeadlineError(
            f"piles: none is near the head at {site.x:.2f}, {site.y:.2f}; give them in the "
            "coordinates of the rig file's site, or in metres from the head if it has none."
        )
    rows = (np.append(pile.radius, site.to_scanner(pile.corners)) for pile in near)
    return tuple(tuple((row.round(DECIMALS) + 0.0).tolist()) for row in rows)


def _note_on(pile: Pile, site: Site) -> str:
    x, y = pile.centre / site.frame.metres_per_unit
    return (
        f"Noticed a pile or wall at {x:z.2f}, {y:z.2f}, and left out its echoes and the bed behind."
    )


def _notes_on(rig: RigFile, log: PingLog) -> tuple[str, ...]:
    used = "geometry and calibration" if rig.corrections else "geometry (it has no calibration)"
    notes = [f"Applied the {used} of {rig.path.name}."]
    logged, now = log.settings.sound_speed, rig.config.sounder.sound_speed
    if logged and abs(logged - now) > 0.01:
        notes.append(f"Kept the scan's sound speed, {logged:g} m/s, not the rig file's {now:g}.")
    if not log.settings.site.matches(rig.site):
        notes.append("Kept the scan's head position and heading, not the rig file's.")
    return tuple(notes)
