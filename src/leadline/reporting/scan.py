"""The report of a scan: the bed, how sure it is, and how the pings were spent."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.grid import Grid
from leadline.core.origin import Origin
from leadline.core.surface import Z95
from leadline.io.pinglogs.site import Site
from leadline.reporting.digits import UNKNOWN, number, percent
from leadline.reporting.figures import Picture, new_axes, picture
from leadline.reporting.maps import FALL_AND_RISE, Plan, colour_limits
from leadline.reporting.page import Verdict, write_page
from leadline.reporting.sections import Profile, draw_section
from leadline.scanning.planner import STOP_MARGIN, Planner
from leadline.scanning.replay import ScannedBed
from leadline.scanning.scansurface import ScanSurface

CELLS_ACROSS = 100
_RESUME = "Continue the scan with --resume and a higher --pings."


def write_scan_report(
    path: Path,
    planner: Planner,
    *,
    source: str,
    origins: Sequence[Origin] = (),
    seconds: float | None = None,
    truth: Callable[[Array], Array] | None = None,
    notes: Sequence[str] = (),
    warnings: Sequence[str] = (),
) -> None:
    """Write one self-contained page, in the scanner frame.

    Args:
        source: the rig or the simulated bed, for the title.
        origins: the ping log.
        seconds: the rig time that the scan took.
        truth: the true height at (n, 2) positions, if the scan is simulated.
        notes, warnings: sentences for the foot and for the top of the page.
    """
    disc = _Disc(planner, truth)
    warnings = [*_warnings(planner, disc), *warnings]
    write_page(
        path,
        "scan.html",
        title=f"Scan of {source}",
        verdict=_verdict(planner, bool(warnings)),
        inputs={"Ping log": origins or [Origin(simulated=truth is not None)]},
        facts=_facts(planner, disc, seconds),
        notes=notes,
        warnings=warnings,
        maps=[*disc.maps(), disc.section()],
        progress=[_ping_order(planner), _convergence(planner)],
    )


class _Disc:
    """The scanned bed at the cells of a grid that lie in the disc."""

    def __init__(self, planner: Planner, truth: Callable[[Array], Array] | None) -> None:
        radius, self.bed, self.truth = planner.radius, ScannedBed.of(planner, Site()), truth
        self.grid = Grid(-radius, -radius, 2 * radius / CELLS_ACROSS, CELLS_ACROSS, CELLS_ACROSS)
        self.measured = self.bed.coverage()
        self.index = np.flatnonzero(self.measured.in_view(self.grid.centres()))
        self.xy = self.grid.centres()[self.index]
        self.height, self.sigma = self.bed.surface.predict(self.xy)
        self.error = None if truth is None else self.height - truth(self.xy)
        self.guessed = np.zeros(self.grid.shape, bool)
        self.guessed.flat[self.index] = ~self.measured(self.xy)
        lowest = self.xy[self.height.argmin()]
        self.cut = np.outer([-radius, radius], lowest / np.hypot(*lowest))

    def maps(self) -> list[Picture]:
        plans = {
            "Bed": self._plan(self.height, "Elevation (m)"),
            "Uncertainty": self._plan(1000 * self.sigma, "Sigma (mm)", colours="magma_r"),
        }
        plans["Bed"].section(self.cut[0], self.cut[1], "A")
        if self.error is not None:
            limits = colour_limits(1000 * self.error, signed=True)
            plans["True error"] = self._plan(
                1000 * self.error, "Map less true bed (mm)", colours=FALL_AND_RISE, limits=limits
            )
        return [each for title, plan in plans.items() for each in plan.overview(title)]

    def section(self) -> Picture:
        """Across the disc, through its centre and its lowest point."""
        xy = np.linspace(self.cut[0], self.cut[1], 2 * CELLS_ACROSS)
        xy = xy[~self.bed.hidden(xy)]
        profiles = [Profile("Mapped bed", *self.bed.surface.predict(xy), self.measured(xy))]
        if self.truth:
            everywhere = np.ones(len(xy), bool)
            profiles.insert(0, Profile("True bed", self.truth(xy), np.zeros(len(xy)), everywhere))
        return draw_section("Section A", np.hypot(*(xy - self.cut[0]).T), profiles)

    def _plan(self, values: Array, label: str, **style: Any) -> Plan:
        plan = Plan(Frame(), self.grid, values, label, index=self.index, **style)
        plan.stipple(self.grid, self.guessed)
        plan.solids(pile.outline() for pile in self.bed.piles)
        return plan


def _millimetres(metres: float) -> str:
    return f"{number(1000 * metres, 2)} mm" if np.isfinite(metres) else UNKNOWN


def _verdict(planner: Planner, has_warnings: bool = False) -> Verdict:
    if not np.isfinite(planner.estimated_error):
        return Verdict("danger", "There are too few echoes to say how good the map is.", _RESUME)
    finding = f"The map's estimated RMS error is {_millimetres(planner.estimated_error)}"
    if shortfall := _shortfall(planner):
        has_no_more_aims = planner.done
        action = "Scan again with the adaptive strategy." if has_no_more_aims else _RESUME
        return Verdict("caution", f"{finding}, {shortfall}.", action)
    if planner.tolerance is not None:
        finding += f", which meets the tolerance of {_millimetres(planner.tolerance)}"
    if planner.unseen >= 0.01:
        finding += f", but {percent(planner.unseen)} of the disc was not seen."
        return Verdict("caution", finding, "Move or raise the head, and scan the rest.")
    if has_warnings:
        return Verdict(
            "caution", f"{finding}.", "Read what that leaves out, below, before using it."
        )
    action = "Use surface.tif, or give pings.csv to leadline scour or leadline change."
    return Verdict("clear", f"{finding}.", action)


def _shortfall(planner: Planner) -> str:
    """Why the estimated error does not show that the scan is finished, if it does not."""
    error, tolerance, count = planner.estimated_error, planner.tolerance, len(planner.pings)
    least = planner.least_pings
    too_few = f"{count} pings could step over a small hole (at least {least} are needed)"
    if tolerance is None:
        return f"but {too_few}" if count < least else ""
    if planner.tolerance_met:
        return ""
    if error > tolerance:
        return f"so the tolerance of {_millimetres(tolerance)} is not met"
    if STOP_MARGIN * error > tolerance:
        enough = _millimetres(tolerance / STOP_MARGIN)
        reason = f"for 90% confidence the estimate must fall to {enough}"
    else:
        reason = too_few if count < least else "the latest pings were still changing the map"
    return f"but the tolerance of {_millimetres(tolerance)} is not met yet: {reason}"


def _facts(planner: Planner, disc: _Disc, seconds: float | None) -> dict[str, str]:
    silent, total = sum(ping.range_m is None for ping in planner.pings), len(planner.pings)
    left_out = total - silent - len(disc.bed.echoes)
    facts = {
        "Strategy": planner.strategy,
        "Disc radius": f"{planner.radius:g} m",
        "Beam width": _beam_width(planner),
        "Pings": f"{total:,} ({silent} with no echo, {left_out} left out)",
        "Bed below the head": f"{-disc.height.max():.3f} to {-disc.height.min():.3f} m",
        "Far from any echo": f"{number(disc.guessed.sum() * disc.grid.cell**2, 2)} m²",
        "Estimated RMS error": _millimetres(planner.estimated_error),
    }
    if disc.error is not None:
        facts["True RMS error"] = _millimetres(np.sqrt(np.mean(disc.error**2)))
        covered = np.mean(np.abs(disc.error) <= Z95 * disc.sigma)
        facts["True bed within 1.96 sigma"] = f"{percent(covered)} of the disc"
    if seconds is not None:
        facts["Rig time"] = f"{seconds:,.0f} s"
    return facts


def _beam_width(planner: Planner) -> str:
    surface, told = planner.surface(), f"{planner.beam_deg:g}°"
    if not (isinstance(surface, ScanSurface) and surface.model.beam_root.any()):
        return told
    width, sigma = np.degrees([surface.model.half_width, surface.model.beam_root[0, 0]]) * 2
    return f"{told} as told; {width:.1f}° ± {Z95 * sigma:.1f}° (95%) as mapped"


def _warnings(planner: Planner, disc: _Disc) -> list[str]:
    warnings = []
    if planner.unseen >= 0.01:
        warnings.append(
            f"{percent(planner.unseen).capitalize()} of the disc is out of reach, hidden by a pile "
            "or gave no echoes. Any map there is a guess, and the estimated error leaves it out."
        )
    footprint = -2 * np.median(disc.height) * np.tan(np.radians(planner.beam_deg / 2))
    if footprint > planner.radius / 4:
        warnings.append(
            f"The beam covers {number(footprint, 2)} m of bed. It cannot reach the bottom of a "
            "hole less than about three times as wide, which may be deeper than the map shows."
        )
    if planner.strategy != "adaptive":
        warnings.append(
            f"The {planner.strategy} strategy believes every echo and puts it on the beam's axis. "
            "Sigma leaves out the error that a wide beam or a false echo then causes."
        )
    return warnings


def _ping_order(planner: Planner) -> Picture:
    axes, (x, y, _) = new_axes("Where each ping met the bed", height=3.0), planner.echoes().T
    size = np.clip(3000 / len(x), 2, 24)
    dots = axes.scatter(x, y, size, np.arange(len(x)) + 1, edgecolors="black", linewidths=0.3)
    axes.figure.colorbar(dots, ax=axes, label="Ping number")
    limits = (-1.1 * planner.radius, 1.1 * planner.radius)
    axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", xlim=limits, ylim=limits)
    axes.locator_params(nbins=5)
    return picture(axes)


def _convergence(planner: Planner) -> Picture:
    axes = new_axes("Estimated error, ping by ping", height=3.0)
    known = {count: error for count, error in planner.history.items() if 0 < error < np.inf}
    axes.plot(list(known), 1000 * np.array(list(known.values())), ".-", markersize=3)
    if (tolerance := planner.tolerance) is not None:
        axes.axhline(1000 * tolerance, color="0.3", ls="--", label="Tolerance")
        axes.axhline(1000 * tolerance / STOP_MARGIN, color="0.3", ls=":", label="Enough to stop")
        axes.legend()
    axes.set(xlabel="Pings", ylabel="RMS error (mm)", xlim=(0, len(planner.pings) + 1))
    if known:
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    return picture(axes)
