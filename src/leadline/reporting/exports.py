"""The target list for GIS, Google Earth, chart plotters and CAD.

Each writer takes the rows of `io.targets.describe`, so every file gives the same figures.
"""

import html
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias
from xml.etree import ElementTree as ET

import numpy as np

from leadline.core.footprint import Footprint
from leadline.core.targets import Targets
from leadline.io.targets import typed

Row: TypeAlias = Mapping[str, str]

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIST_ONLY = ("run", "format")
_CORNERS = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2
DXF_TEXT_HEIGHT = 0.2  # metres


def write_geojson(path: Path, rows: Sequence[Row]) -> None:
    """RFC 7946 points, longitude first."""
    features = [
        {
            "type": "Feature",
            "geometry": {
                "type": "Point",
                "coordinates": [float(row["longitude"]), float(row["latitude"])],
            },
            "properties": typed(_properties(row)),
        }
        for row in rows
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), "utf-8")


def write_kml(path: Path, rows: Sequence[Row], title: str) -> None:
    """Placemarks. A balloon is HTML, so it shows only a description that is escaped as HTML."""
    root = ET.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _add(root, "Document")
    _add(document, "name", title)
    _add(_add(_add(document, "Style", id="target"), "BalloonStyle"), "text", "$[description]")
    for row in rows:
        placemark = _add(document, "Placemark")
        _add(placemark, "name", f"{row['id']} {row['label']}")
        _add(placemark, "description", html.escape(f"{row['id']}: {_summary(row)}"))
        _add(placemark, "styleUrl", "#target")
        data = _add(placemark, "ExtendedData")
        for name, cell in _properties(row).items():
            _add(_add(data, "Data", name=name), "value", cell)
        _add(_add(placemark, "Point"), "coordinates", f"{row['longitude']},{row['latitude']}")
    _write_xml(path, root)


def write_gpx(path: Path, rows: Sequence[Row]) -> None:
    """Waypoints named by ID alone, since chart plotters cut long names short."""
    root = ET.Element(
        "gpx", version="1.1", creator="Leadline", xmlns="http://www.topografix.com/GPX/1/1"
    )
    for row in rows:
        waypoint = _add(root, "wpt", lat=row["latitude"], lon=row["longitude"])
        _add(waypoint, "name", row["id"])
        _add(waypoint, "cmt", row["label"])
        _add(waypoint, "desc", _summary(row))
        _add(waypoint, "type", row["label"])
    _write_xml(path, root)


def write_dxf(path: Path, targets: Targets) -> None:
    """A point, an outline and a name for each target, on a layer for its label, as DXF R12."""
    unit = targets.frame.metres_per_unit
    tags: list[tuple[int, object]] = [(0, "SECTION"), (2, "HEADER"), (9, "$ACADVER"), (1, "AC1009")]
    tags += [(0, "ENDSEC"), (0, "SECTION"), (2, "ENTITIES")]
    for target in targets:
        x, y, z = target.x / unit, target.y / unit, target.z_top
        layer = (8, "TARGET_" + re.sub(r"[^A-Z0-9]", "_", target.label.upper())[:24])
        tags += [(0, "POINT"), layer, *_dxf_place(x, y, z)]
        tags += [(0, "TEXT"), layer, *_dxf_place(x + (target.length / 2 + 0.1) / unit, y, z)]
        tags += [(40, DXF_TEXT_HEIGHT / unit), (1, _dxf_text(f"{target.id} {target.label}"))]
        tags += [(0, "POLYLINE"), layer, (66, 1), *_dxf_place(0, 0, z), (70, 1)]
        halves = _CORNERS * (target.length, target.width)
        for east, north in halves @ Footprint.of(target).axes / unit:
            tags += [(0, "VERTEX"), layer, *_dxf_place(x + east, y + north, z)]
        tags += [(0, "SEQEND"), layer]
    tags += [(0, "ENDSEC"), (0, "EOF")]
    path.write_text("".join(f"{code:3}\n{value}\n" for code, value in tags), "cp1252")


def _properties(row: Row) -> dict[str, str]:
    return {name: cell for name, cell in row.items() if name not in _LIST_ONLY}


def _summary(row: Row) -> str:
    size = " x ".join(f"{float(row[name]):.2f}" for name in ("length", "width", "height"))
    depth = row["least_depth"] and f"least depth {row['least_depth']} m below {row['depth_datum']}"
    parts = (
        f"{row['label']}, {size} m",
        depth,
        f"position within {row['position_uncertainty']} m (95%)",
        row["resurvey"],
        row["review"],
        row["note"],
    )
    return "; ".join(filter(None, parts))


def _add(parent: ET.Element, tag: str, text: str = "", /, **attributes: str) -> ET.Element:
    element = ET.SubElement(parent, tag, attributes)
    element.text = text
    return element


def _write_xml(path: Path, root: ET.Element) -> None:
    ET.indent(root)
    text = _NOT_IN_XML.sub(" ", ET.tostring(root, "unicode"))
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n', "utf-8")


def _dxf_place(x: float, y: float, z: float) -> list[tuple[int, object]]:
    return [(10, f"{x:.3f}"), (20, f"{y:.3f}"), (30, f"{z:.3f}")]


def _dxf_text(text: str) -> str:
    """One line in which nothing is a control code; CAD reads \\U+00E5 as that character."""
    line = " ".join(text.split())[:200]
    return re.sub(r"[^ -~]|[%^\\]", lambda match: f"\\U+{min(ord(match[0]), 0xFFFD):04X}", line)
