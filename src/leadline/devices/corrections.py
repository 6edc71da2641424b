"""Calibration files: a rig's corrections, kept beside its rig file."""

from __future__ import annotations

import math
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from leadline.devices.geometry import Geometry
from leadline.io.staging import numbered, staged_file
from leadline.io.text.tomltable import TomlTable

FORMAT = 1


@dataclass(frozen=True)
class Corrections:
    """Values that take the place of a rig file's nominal ones.

    Attributes:
        lean_x_deg, lean_y_deg: how far the pan axis's lower end leans towards +x and +y.
        tilt_zero_deg: the tilt shaft's angle when the beam lies along the pan axis.
        tilt_scale: true degrees of tilt for each degree of feedback.
        beam_deg: the effective full width of the beam.
        range_scale: multiplies every range. It is set by hand, never fitted.
        beam_sigma_deg: how well `beam_deg` is known, if it was fitted.
    """

    lean_x_deg: float
    lean_y_deg: float
    tilt_zero_deg: float
    tilt_scale: float
    beam_deg: float
    range_scale: float = 1.0
    beam_sigma_deg: float | None = None

    @classmethod
    def of(cls, geometry: Geometry, beam_deg: float) -> Corrections:
        """The values that a rig has now."""
        lean, tilt = (geometry.lean_x_deg, geometry.lean_y_deg), geometry.tilt
        return cls(*lean, tilt.zero_deg, abs(tilt.scale), beam_deg, geometry.range_scale)

    def apply(self, geometry: Geometry) -> Geometry:
        scale = math.copysign(self.tilt_scale, geometry.tilt.scale)
        return replace(
            geometry,
            tilt=replace(geometry.tilt, zero_deg=self.tilt_zero_deg, scale=scale),
            lean_x_deg=self.lean_x_deg,
            lean_y_deg=self.lean_y_deg,
            range_scale=self.range_scale,
        )


def corrections_path(rig_file: Path) -> Path:
    return rig_file.with_name(f"{rig_file.stem}.calibration.toml")


def read_corrections(path: Path) -> Corrections:
    table = TomlTable.read(path, FORMAT)
    table.allow("format", *(field.name for field in fields(Corrections)))
    return Corrections(
        table.number("lean_x_deg", -45, 45),
        table.number("lean_y_deg", -45, 45),
        table.number("tilt_zero_deg", -200, 200),
        table.number("tilt_scale", 0.5, 2, 1),
        table.number("beam_deg", 0, 60),
        table.number("range_scale", 0.5, 2, 1),
        table.number("beam_sigma_deg", 0, 60) if "beam_sigma_deg" in table else None,
    )


def write_corrections(path: Path, corrections: Corrections, remarks: Sequence[str]) -> None:
    """Write the file, keeping any earlier one under a numbered name."""
    lines = [f"# {' '.join(remark.split())}" for remark in remarks]
    lines += [f"format = {FORMAT}"]
    lines += [f"{k} = {v:z.4f}" for k, v in asdict(corrections).items() if v is not None]
    with staged_file(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", "utf-8")
        if path.exists():
            shutil.copy2(path, numbered(path, "old"))
