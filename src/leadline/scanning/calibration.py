"""Calibrating a rig: the scan of a flat floor, and what its fit says."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Ping
from leadline.core.progress import Progress
from leadline.core.surface import Z95
from leadline.devices.geometry import Geometry
from leadline.devices.interrupts import stop_signals_interrupt
from leadline.devices.rig import Rig, open_rig
from leadline.devices.rigfile import RigFile
from leadline.io.pinglogs.writing import open_log
from leadline.io.staging import numbered
from leadline.scanning.acquire import MAX_PINGS, rig_subject
from leadline.scanning.floorfit import LEAST_ECHOES, FloorFit

FLOOR_PINGS = 300  # so that the corrections add little to the error of a 120-ping scan
DEPTH_PINGS = 5
GOLDEN = (math.sqrt(5) - 1) / 2
UNKNOWABLE = (
    "A flat floor cannot show the pan zero or the pan scale: set pan.zero_deg and "
    "site.heading_deg from a known target.",
    "It cannot tell a sloping floor from a leaning rig: the floor was taken to be level.",
    "It cannot tell the sound speed, or the transducer's offset, from the depth: check the depth "
    "above with a tape.",
)


@dataclass(frozen=True)
class Calibration:
    """A fit, the file that holds its corrections, and the log of the floor."""

    fit: FloorFit
    path: Path
    log: Path

    @property
    def summary(self) -> list[str]:
        fit = self.fit
        lines = [
            f"From {fit.used} of the {fit.heard} echoes in {self.log.name}: the floor is "
            f"{fit.depth:.3f} m below the head, and the misfit fell from "
            f"{1000 * fit.rms_before:.1f} to {1000 * fit.rms_after:.1f} mm RMS."
        ]
        for name, value in asdict(fit.corrections).items():
            if name in fit.sigmas:
                lines.append(f"  {name} = {value:z.3f} ± {Z95 * fit.sigmas[name]:.3f} (95%)")
            elif name == "tilt_scale":
                lines.append(f"  {name} = {value:.3f}, kept: the pings show no error in it")
            elif name not in ("range_scale", "beam_sigma_deg"):
                lines.append(f"  {name} = {value:z.3f}, kept: these pings cannot tell it apart")
        return [*lines, *UNKNOWABLE]


def floor_pattern(geometry: Geometry, depth: float, radius: float, count: int) -> Array:
    """(count, 2) joint angles, leaning both forwards and back.

    Half are at the disc's edge, where an error of angle shows most, and a fifth straight down,
    where it does not show at all. The rest lie between, to prove that the floor is flat.
    """
    (pan_low, pan_high), (back, forward) = geometry.pan.span, geometry.tilt.span
    edge = math.degrees(math.atan2(radius, depth))
    back, forward = max(back, -edge), min(forward, edge)
    spread = back + (np.arange(count) + 0.5) * GOLDEN % 1 * (forward - back)
    limits = np.where(spread < 0, back, forward)
    tilts = limits * np.sqrt(np.interp(spread / limits, [0.2, 0.5], [0, 1]))
    return np.column_stack([np.linspace(pan_low, min(pan_high, pan_low + 360), count), tilts])


def log_floor(rig: RigFile, pings: int, radius: float | None, progress: Progress) -> Path:
    """Scan the floor into a new log beside the rig file."""
    if not LEAST_ECHOES <= pings <= MAX_PINGS:
        raise LeadlineError(f"`pings=`: is {pings}; give {LEAST_ECHOES} to {MAX_PINGS:,}.")
    settings = rig_subject(rig, radius)
    path = numbered(rig.path.with_suffix(".csv"), "floor")
    with open_log(path) as log, stop_signals_interrupt(), closing(open_rig(rig.config)) as scanner:
        for ping in scan_floor(scanner, settings.radius, pings):
            log.append(ping, (ping.pan_deg, ping.tilt_deg), settings)
            progress(len(log.entries) / pings, f"{len(log.entries)} pings on the floor")
    return path


def scan_floor(rig: Rig, radius: float, pings: int) -> Iterator[Ping]:
    """Find the depth, then ping a pattern that reaches to `radius`."""
    depths = []
    for _ in range(DEPTH_PINGS):
        yield (ping := rig.ping_joints(0, 0))
        depths += [ping.range_m - ping.origin[2]] if ping.range_m else []
    if not depths:
        raise LeadlineError(
            "calibration: no echo comes from straight below; check that the head is under water "
            "and faces the floor, and the sounder's range limits."
        )
    pattern = floor_pattern(rig.geometry, float(np.median(depths)), radius, pings - DEPTH_PINGS)
    for pan_deg, tilt_deg in pattern.tolist():
        yield rig.ping_joints(pan_deg, tilt_deg)
