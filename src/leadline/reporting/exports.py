"""The target list for GIS, Google Earth, chart plotters and CAD.

Each file holds the standing targets, with the figures of `io.targets.describe`.
"""

import html
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeAlias
from xml.etree import ElementTree as ET

import numpy as np

from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.core.targets import Target, Targets
from leadline.io.targets.frames import longitude_latitude
from leadline.io.targets.lists import Reference, describe, typed
from leadline.review.boulder_fields import BoulderField, fold

Row: TypeAlias = Mapping[str, str]
Tags: TypeAlias = list[tuple[int, object]]

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIST_ONLY = ("run", "format")
_CORNERS = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) / 2
DXF_TEXT_HEIGHT = 0.2  # metres
FIELD_LABEL = "boulder field"


def write_geojson(path: Path, targets: Targets, reference: Reference) -> None:
    """RFC 7946 points, longitude first. A GIS can filter, so the rocks of fields are all here."""
    features = [
        {
            "type": "Feature",
            "geometry": {
                "type": "Point",
                "coordinates": [float(row["longitude"]), float(row["latitude"])],
            },
            "properties": typed(_properties(row)),
        }
        for row in describe(targets.standing(), reference)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), "utf-8")


def write_kml(path: Path, targets: Targets, reference: Reference, title: str) -> None:
    """Placemarks. A balloon is HTML, so it shows only a description that is escaped as HTML."""
    root = ET.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _add(root, "Document")
    _add(document, "name", title)
    _add(_add(_add(document, "Style", id="target"), "BalloonStyle"), "text", "$[description]")
    for row, summary, field in _places(targets, reference):
        placemark = _add(document, "Placemark")
        _add(placemark, "name", f"{row['id']} {row['label']}")
        _add(placemark, "description", html.escape(f"{row['id']}: {summary}"))
        _add(placemark, "styleUrl", "#target")
        data = _add(placemark, "ExtendedData")
        for name, cell in _properties(row).items():
            _add(_add(data, "Data", name=name), "value", cell)
        shapes = _add(placemark, "MultiGeometry") if field else placemark
        _add(_add(shapes, "Point"), "coordinates", f"{row['longitude']},{row['latitude']}")
        for ring in field.outline() if field else ():
            corners = (f"{x:.8f},{y:.8f}" for x, y in longitude_latitude(ring, targets.frame))
            _add(_add(shapes, "LineString"), "coordinates", " ".join(corners))
    _write_xml(path, root)


def write_gpx(path: Path, targets: Targets, reference: Reference) -> None:
    """Waypoints named by ID alone, since chart plotters cut long names short."""
    root = ET.Element(
        "gpx", version="1.1", creator="Leadline", xmlns="http://www.topografix.com/GPX/1/1"
    )
    for row, summary, _ in _places(targets, reference):
        waypoint = _add(root, "wpt", lat=row["latitude"], lon=row["longitude"])
        _add(waypoint, "name", row["id"])
        _add(waypoint, "cmt", row["label"])
        _add(waypoint, "desc", summary)
        _add(waypoint, "type", row["label"])
    _write_xml(path, root)


def write_dxf(path: Path, targets: Targets) -> None:
    """A point, an outline and a name for each target, on a layer for its label, as DXF R12.

    A field has an outline and a name, and its rocks lie nameless on a layer of their own.
    """
    unit = targets.frame.metres_per_unit
    tags: Tags = [(0, "SECTION"), (2, "HEADER"), (9, "$ACADVER"), (1, "AC1009")]
    tags += [(0, "ENDSEC"), (0, "SECTION"), (2, "ENTITIES")]
    for target in targets.standing():
        layer = "TARGET_" + re.sub(r"[^A-Z0-9]", "_", target.label.upper())[:24]
        layer = "FIELD_ROCKS" if target.is_folded else layer
        tags += [
            (0, "POINT"),
            (8, layer),
            *_dxf_place(target.x / unit, target.y / unit, target.z_top),
        ]
        if not target.is_folded:
            tags += _dxf_name(layer, f"{target.id} {target.label}", target, unit)
        corners = _CORNERS * (target.length, target.width) @ Footprint.of(target).axes
        tags += _dxf_ring(layer, (corners + np.array([target.x, target.y])) / unit, target.z_top)
    for field in fold(targets)[1]:
        tags += _dxf_name("FIELD", f"{field.name} {FIELD_LABEL}", field.shoalest, unit)
        for ring in field.outline():
            tags += _dxf_ring("FIELD", ring[:-1] / unit, field.shoalest.z_top)
    tags += [(0, "ENDSEC"), (0, "EOF")]
    path.write_text("".join(f"{code:3}\n{value}\n" for code, value in tags), "cp1252")


def _places(
    targets: Targets, reference: Reference
) -> Iterator[tuple[Row, str, BoulderField | None]]:
    """What a diver is sent, with a summary: single targets, then each field's shoalest rock."""
    single, fields = fold(targets)
    yield from ((row, _summary(row), None) for row in describe(single, reference))
    shoalest = describe(Targets(tuple(f.shoalest for f in fields), targets.frame), reference)
    for field, row in zip(fields, shoalest, strict=True):
        summary = f"{field.contents}. This is the shoalest, {row['id']}: {_summary(row)}"
        yield {**row, "id": field.name, "label": FIELD_LABEL}, summary, field


def _properties(row: Row) -> dict[str, str]:
    return {name: cell for name, cell in row.items() if name not in _LIST_ONLY}


def _summary(row: Row) -> str:
    size = " x ".join(f"{float(row[name]):.2f}" for name in ("length", "width", "height"))
    depth = row["least_depth"] and f"least depth {row['least_depth']} m below {row['depth_datum']}"
    parts = (
        f"{row['label']}, {size} m",
        row["detector_remark"] * (row["label"] == "unknown"),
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


def _dxf_name(layer: str, text: str, beside: Target, unit: float) -> Tags:
    place = _dxf_place((beside.x + beside.length / 2 + 0.1) / unit, beside.y / unit, beside.z_top)
    return [(0, "TEXT"), (8, layer), *place, (40, DXF_TEXT_HEIGHT / unit), (1, _dxf_text(text))]


def _dxf_ring(layer: str, corners: Array, z: float) -> Tags:
    tags: Tags = [(0, "POLYLINE"), (8, layer), (66, 1), *_dxf_place(0, 0, z), (70, 1)]
    for x, y in corners.tolist():
        tags += [(0, "VERTEX"), (8, layer), *_dxf_place(x, y, z)]
    return [*tags, (0, "SEQEND"), (8, layer)]


def _dxf_place(x: float, y: float, z: float) -> Tags:
    return [(10, f"{x:.3f}"), (20, f"{y:.3f}"), (30, f"{z:.3f}")]


def _dxf_text(text: str) -> str:
    """One line in which nothing is a control code; CAD reads \\U+00E5 as that character."""
    line = " ".join(text.split())[:200]
    return re.sub(r"[^ -~]|[%^\\]", lambda match: f"\\U+{min(ord(match[0]), 0xFFFD):04X}", line)
