"""The standing targets for CAD, as DXF R12: x and y in the survey's unit, and z in metres."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from ezdxf.addons.r12writer import R12FastStreamWriter, r12writer

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.targets import Target, Targets
from leadline.io.targets.cells import Reference, describe
from leadline.review.boulder_fields import FIELD_LABEL, fold

TEXT_HEIGHT = 0.2  # metres
_CORNERS = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2


def write_dxf(path: Path, targets: Targets, reference: Reference) -> None:
    """A point, an outline and a name for each target, on a layer for its label.

    Least depths have a layer of their own. A field has an outline, a name and its least depth,
    and its rocks lie nameless on another layer.
    """
    single, fields = fold(targets)
    sounded = (*(t for t in single if t.has_depth), *(field.shoalest for field in fields))
    tops = replace(targets, rows=sounded)
    with r12writer(path) as writer:
        drawing = _Drawing(writer, targets.frame.metres_per_unit)
        for target in targets.standing():
            drawing.target(target)
        for field in fields:
            drawing.name(f"{field.name} {FIELD_LABEL}", field.shoalest, "FIELD")
            for ring in field.outline():
                drawing.ring(ring[:-1], field.shoalest.z_top, "FIELD")
        for target, row in zip(tops, describe(tops, reference), strict=True):
            drawing.least_depth(target, row["least_depth"] or f"z = {row['z_top']}")


@dataclass(frozen=True)
class _Drawing:
    """Takes places in metres."""

    writer: R12FastStreamWriter
    unit: float

    def target(self, target: Target) -> None:
        layer = "TARGET_" + re.sub(r"[^A-Z0-9]", "_", target.label.upper())[:24]
        layer = "FIELD_ROCKS" if target.is_folded else layer
        corners = _CORNERS * (target.length, target.width) @ Footprint.of(target).axes
        self.writer.add_point(self._place(target.x, target.y, target.z_top), layer)
        self.ring(np.add(corners, (target.x, target.y)), target.z_top, layer)
        if not target.is_folded:
            self.name(f"{target.id} {target.label}", target, layer)

    def least_depth(self, target: Target, text: str) -> None:
        x, y = target.top_xy or (target.x, target.y)
        self.writer.add_point(self._place(x, y, target.z_top), "LEAST_DEPTH")
        self._text(text, x, y, target.z_top, "LEAST_DEPTH")

    def name(self, text: str, target: Target, layer: str) -> None:
        self._text(text, target.x + target.width / 2, target.y + TEXT_HEIGHT, target.z_top, layer)

    def ring(self, corners: Array, z: float, layer: str) -> None:
        self.writer.add_polyline([self._place(x, y, z) for x, y in corners.tolist()], True, layer)

    def _text(self, text: str, x: float, y: float, z: float, layer: str) -> None:
        beside = self._place(x + TEXT_HEIGHT / 2, y, z)
        self.writer.add_text(_literal(text), beside, TEXT_HEIGHT / self.unit, layer=layer)

    def _place(self, x: float, y: float, z: float) -> tuple[float, float, float]:
        return round(x / self.unit, 3), round(y / self.unit, 3), round(z, 3)


def _literal(text: str) -> str:
    """One line in which nothing is a control code; CAD reads \\U+00E5 as that character."""
    line = " ".join(text.split())[:200]
    return re.sub(r"[^ -~]|[%^\\]", lambda match: f"\\U+{min(ord(match[0]), 0xFFFD):04X}", line)
