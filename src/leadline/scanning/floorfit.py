"""A rig's errors, from its pings on a flat, level floor.

A beam of full width b, tilted t from the vertical at a height h, first meets the floor at the range
h / cos(t − b/2). A leaning pan axis changes t once round a turn of pan, and a wrong tilt zero
changes it one way when the head leans forwards and the other way when it leans back.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.ping import Reading
from leadline.devices.corrections import Corrections
from leadline.devices.geometry import Geometry
from leadline.surfaces.planes import MAD_TO_SIGMA

LEAST_ECHOES = 30
# A term is kept only if the pings fix it at least this well (one sigma), and stays within bounds.
USEFUL_SIGMA = {"lean_x_deg": 0.5, "lean_y_deg": 0.5, "tilt_zero_deg": 0.5, "beam_deg": 2.0}
LARGEST_ERROR_DEG = 15.0
# The tilt scale is nearly the beam width over again, so it is fitted only when clearly wrong.
SCALE_SIGMAS = 4.0
FALSE_ECHO_SIGMAS = 5.0
OTHER_BEDS = 0.05  # of the width: a bed that echoes more or less strongly than the floor changes it
FINEST_NOISE_M = 3e-4  # sounders report whole millimetres
# A floor is not flat if its misfit is both this share of the depth and alike between neighbours.
UNEVEN_SHARE, UNEVEN_CORRELATION = 0.003, 0.4
WORST_SCATTER_SHARE = 0.04
# A hollow or a mound right below the head can pass for a flat floor under an absurd rig.
WIDEST_BEAM_DEG, WORST_SCALE = 45.0, 0.25


@dataclass(frozen=True)
class FloorFit:
    """Corrections, with the sigma of each that was fitted; the others keep their earlier values.

    Attributes:
        rms_before, rms_after: the ranges' misfit to a level floor, in metres.
        used, heard: how many echoes were fitted, and how many there were.
    """

    corrections: Corrections
    sigmas: dict[str, float]
    depth: float
    rms_before: float
    rms_after: float
    used: int
    heard: int


def fit_floor(readings: Sequence[Reading], geometry: Geometry, beam_deg: float) -> FloorFit:
    """Fit the terms that these pings can tell apart, starting from the rig as now described."""
    floor = _Floor(readings, geometry)
    start = asdict(Corrections.of(geometry, beam_deg)) | {"depth": 0.0}
    start["depth"] = float(np.median(floor.echoes(start)[:, 2]) * -1)
    free = ["depth", *USEFUL_SIGMA]
    floor.drop_false_echoes(start, [*free, "tilt_scale"])
    values, sigmas = floor.fit(start, free)
    while vague := [name for name in free[1:] if not sigmas[name] <= USEFUL_SIGMA[name]]:
        free.remove(_least_missed(vague))
        values, sigmas = floor.fit(start, free)
    scaled, scaled_sigmas = floor.fit(values, [*free, "tilt_scale"])
    if abs(scaled["tilt_scale"] - start["tilt_scale"]) > SCALE_SIGMAS * scaled_sigmas["tilt_scale"]:
        values, sigmas = scaled, scaled_sigmas
    _check_flat(floor, start, values)
    before, after = (_rms(floor.misfit(v)) for v in (floor.fit(start, ["depth"])[0], values))
    depth = values.pop("depth")
    del sigmas["depth"]
    if "beam_deg" in sigmas:
        values["beam_sigma_deg"] = float(
            np.hypot(sigmas["beam_deg"], OTHER_BEDS * values["beam_deg"])
        )
    return FloorFit(Corrections(**values), sigmas, depth, before, after, len(floor), floor.heard)


def _least_missed(names: list[str]) -> str:
    """Of terms that mimic one another, fit the beam last of all: its nominal value is the worst."""
    return next(n for n in ("tilt_zero_deg", "lean_y_deg", "lean_x_deg", "beam_deg") if n in names)


class _Floor:
    """Echoes from a level floor, under trial values of the corrections and the depth."""

    def __init__(self, readings: Sequence[Reading], geometry: Geometry) -> None:
        rows = [(r.pan_servo_deg, r.tilt_servo_deg, r.range_m) for r in readings if r.range_m]
        self._rows, self._geometry, self.heard = np.array(rows), geometry, len(rows)
        if self.heard < LEAST_ECHOES:
            raise LeadlineError(
                f"calibration: only {self.heard} pings had an echo, and it needs {LEAST_ECHOES}; "
                "check that the head faces the floor, or take more pings."
            )

    def __len__(self) -> int:
        return len(self._rows)

    def echoes(self, values: dict[str, float]) -> Array:
        origin, along, ranges = self._beams(values)
        return origin + along * ranges[:, None]

    def misfit(self, values: dict[str, float]) -> Array:
        """Measured less expected ranges."""
        origin, along, ranges = self._beams(values)
        tilt = np.arctan2(np.hypot(along[:, 0], along[:, 1]), -along[:, 2])
        nearest = (tilt - np.radians(values["beam_deg"] / 2)).clip(0, 1.5)
        return ranges - (values["depth"] + origin[:, 2]) / np.cos(nearest)

    def drop_false_echoes(self, start: dict[str, float], free: list[str]) -> None:
        values, scale = start, 0.05 * start["depth"]
        for _ in range(3):
            values = self._solve(values, free, loss="cauchy", f_scale=scale)[0]
            misfit = np.abs(self.misfit(values))
            scale = max(MAD_TO_SIGMA * float(np.median(misfit)), FINEST_NOISE_M)
        # Angle errors add to the scatter at steep tilts, so the cut is never very tight.
        self._rows = self._rows[misfit <= max(FALSE_ECHO_SIGMAS * scale, 0.01 * values["depth"])]

    def fit(
        self, start: dict[str, float], free: list[str]
    ) -> tuple[dict[str, float], dict[str, float]]:
        """Values and sigmas. The sigmas allow for scatter that grows with tilt."""
        values, slopes = self._solve(start, free)
        misfit = np.maximum(np.abs(self.misfit(values)), FINEST_NOISE_M)
        normal = slopes.T @ slopes
        # The ridge turns a term that cannot be told from the others into a huge sigma.
        variances = np.diag(np.linalg.inv(normal + 1e-12 * np.trace(normal) * np.eye(len(free))))
        sandwich = ((np.linalg.pinv(slopes) * misfit) ** 2).sum(axis=1)
        sigmas = np.sqrt(np.maximum(sandwich, variances * np.mean(misfit**2)))
        return values, dict(zip(free, sigmas.tolist(), strict=True))

    def _solve(
        self, start: dict[str, float], free: list[str], **loss: float | str
    ) -> tuple[dict[str, float], Array]:
        def trial(vector: Array) -> dict[str, float]:
            return start | dict(zip(free, vector.tolist(), strict=True))

        bounds = {"beam_deg": (0, 60), "tilt_scale": (0.5, 2)}
        limits = np.transpose([bounds.get(name, (-np.inf, np.inf)) for name in free])
        first = np.clip([start[name] for name in free], limits[0] + 0.01, limits[1] - 0.01)
        found = least_squares(
            lambda v: self.misfit(trial(v)),
            first,
            bounds=limits,
            x_scale="jac",
            max_nfev=60,
            **loss,
        )
        return trial(found.x), found.jac

    def _beams(self, values: dict[str, float]) -> tuple[Array, Array, Array]:
        corrections = Corrections(**{k: v for k, v in values.items() if k != "depth"})
        pan, tilt, ranges = self._rows.T
        return *corrections.apply(self._geometry).beam(pan, tilt), ranges * values["range_scale"]


def _check_flat(floor: _Floor, start: dict[str, float], values: dict[str, float]) -> None:
    misfit, xy = floor.misfit(values), floor.echoes(values)[:, :2]
    neighbours = KDTree(xy).query(xy, k=[2, 3])[1]
    alike = np.mean(misfit[:, None] * misfit[neighbours]) / max(np.mean(misfit**2), 1e-18)
    share = _rms(misfit) / abs(values["depth"])
    uneven = share > UNEVEN_SHARE and alike > UNEVEN_CORRELATION
    dished = values["beam_deg"] > WIDEST_BEAM_DEG or abs(values["tilt_scale"] - 1) > WORST_SCALE
    if uneven or dished or share > WORST_SCATTER_SHARE or len(floor) < 0.8 * floor.heard:
        raise LeadlineError(
            "calibration: the echoes do not fit a flat floor under any likely rig; scan a flat "
            "floor, with a radius that keeps the beam off the walls, and check the servos' "
            "travel_deg and pulse_us."
        )
    for name in ("lean_x_deg", "lean_y_deg", "tilt_zero_deg"):
        if abs(values[name] - start[name]) > LARGEST_ERROR_DEG:
            raise LeadlineError(
                f"calibration: {name} comes out at {values[name]:.0f}°, too far off to trust; "
                "check that the floor is level, the rig upright, and tilt.zero_deg roughly right."
            )


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
