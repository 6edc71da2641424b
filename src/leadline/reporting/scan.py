"""The report of a scan: the bed, how sure it is, and how the pings were spent."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.grid import Grid
from leadline.core.surface import Z95
from leadline.reporting.figures import draw_map, figure_uri, new_figure, surface_3d
from leadline.reporting.page import write_page
from leadline.scanning.planner import Planner

CELLS_ACROSS = 100


def write_scan_report(
    path: Path,
    planner: Planner,
    *,
    source: str,
    seconds: float | None = None,
    truth: Callable[[Array], Array] | None = None,
    notes: Sequence[str] = (),
    warnings: Sequence[str] = (),
) -> None:
    """Write one self-contained page, in the scanner frame.

    Args:
        source: the rig or the simulated bed, for the title.
        seconds: the rig time that the scan took.
        truth: the true height at (n, 2) positions. It marks the scan as simulated.
        notes, warnings: sentences for the foot and for the top of the page.
    """
    radius = planner.radius
    grid = Grid(-radius, -radius, 2 * radius / CELLS_ACROSS, CELLS_ACROSS, CELLS_ACROSS)
    xy = grid.centres()
    inside = np.hypot(*xy.T) <= radius
    height, sigma = np.full((2, grid.size), np.nan)
    height[inside], sigma[inside] = planner.surface().predict(xy[inside])
    echoes = planner.echoes()
    used = np.isfinite(echoes[:, 0])
    facts = _facts(planner, int(used.sum()), seconds)
    facts["Bed below the head"] = f"{-np.nanmax(height):.3f} to {-np.nanmin(height):.3f} m"
    footprint = -2 * np.nanmedian(height) * np.tan(np.radians(planner.beam_deg / 2))
    error = None if truth is None else height - truth(xy)
    if error is not None:
        facts["True RMS error"] = _millimetres(np.sqrt(np.nanmean(error**2)))
        covered = np.mean(np.abs(error[inside]) <= Z95 * sigma[inside])
        facts["True bed within 1.96 sigma"] = f"{covered:.0%} of the disc"
    write_page(
        path,
        "scan.html",
        title=f"Scan of {source}",
        simulated=truth is not None,
        facts=facts,
        notes=notes,
        warnings=[*_warnings(planner, footprint), *warnings],
        surface=surface_3d(grid, height, echoes[used]),
        maps=_maps(grid, height, sigma, error),
        progress=_progress(planner, grid, height, echoes),
    )


def _millimetres(metres: float) -> str:
    return f"{1000 * metres:,.1f} mm" if np.isfinite(metres) else "not yet known"


def _facts(planner: Planner, used: int, seconds: float | None) -> dict[str, str]:
    silent = sum(ping.range_m is None for ping in planner.pings)
    total = len(planner.pings)
    facts = {
        "Strategy": planner.strategy,
        "Disc radius": f"{planner.radius:g} m",
        "Beam width": f"{planner.beam_deg:g}°",
        "Pings": f"{total:,} ({silent} with no echo, {total - silent - used} left out)",
        "Estimated RMS error": _millimetres(planner.estimated_error),
    }
    if planner.tolerance is not None:
        verdict = "met" if planner.tolerance_met else "not met"
        facts["Tolerance"] = f"{_millimetres(planner.tolerance)}, {verdict}"
    if seconds is not None:
        facts["Rig time"] = f"{seconds:,.0f} s"
    return facts


def _warnings(planner: Planner, footprint: float) -> list[str]:
    warnings = []
    if planner.tolerance is not None and not planner.tolerance_met:
        warnings.append("The scan ended before it met its tolerance.")
    if planner.unseen >= 0.01:
        warnings.append(
            f"{planner.unseen:.0%} of the disc is out of reach or gave no echoes. The map there "
            "is a guess, with a sigma to match, and the estimated error leaves it out."
        )
    if footprint > planner.radius / 4:
        warnings.append(
            f"The beam covers {footprint:.2g} m of bed. It cannot reach the bottom of a hole less "
            "than about three times as wide, which may be deeper than the map shows."
        )
    if planner.strategy != "adaptive":
        warnings.append(
            f"The {planner.strategy} strategy believes every echo and puts it on the beam's axis. "
            "Sigma leaves out the error that a wide beam or a false echo then causes."
        )
    return warnings


def _maps(grid: Grid, height: Array, sigma: Array, error: Array | None) -> str:
    figure = new_figure(11, 4.4 if error is None else 3.1)
    axes = figure.subplots(1, 2 if error is None else 3)
    draw_map(axes[0], grid, height, "Height (m)")
    draw_map(axes[1], grid, 1000 * sigma, "Sigma (mm)", "magma", (0, 1000 * np.nanmax(sigma)))
    if error is not None:
        worst = 1000 * np.nanmax(np.abs(error))
        draw_map(axes[2], grid, 1000 * error, "Map less true bed (mm)", "RdBu_r", (-worst, worst))
    return figure_uri(figure)


def _progress(planner: Planner, grid: Grid, height: Array, echoes: Array) -> str:
    figure = new_figure(11, 4.2)
    order, convergence = figure.subplots(1, 2)
    order.contour(grid.x, grid.y, height.reshape(grid.shape), 8, colors="0.8", linestyles="-")
    numbers = np.arange(1, len(echoes) + 1)
    size = np.clip(3000 / len(echoes), 2, 24)
    dots = order.scatter(*echoes[:, :2].T, s=size, c=numbers, cmap="plasma", zorder=2)
    figure.colorbar(dots, ax=order, label="Ping number", shrink=0.85)
    limits = (-1.1 * planner.radius, 1.1 * planner.radius)
    order.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", xlim=limits, ylim=limits)
    known = {count: error for count, error in planner.history.items() if 0 < error < np.inf}
    convergence.plot(list(known), 1000 * np.array(list(known.values())), ".-", markersize=3)
    if planner.tolerance is not None:
        convergence.axhline(1000 * planner.tolerance, color="0.4", ls="--", label="Tolerance")
        convergence.legend()
    convergence.set(xlabel="Pings", ylabel="Estimated RMS error (mm)", xlim=(0, len(echoes) + 1))
    if known:
        convergence.set_yscale("log")
        convergence.yaxis.set_major_formatter("{x:g}")
    convergence.grid(alpha=0.3, which="both")
    return figure_uri(figure)
