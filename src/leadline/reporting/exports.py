"""The target list for GIS, Google Earth and chart plotters.

Each file holds the standing targets, with the figures of `io.targets.cells.describe`.
"""

import html
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeAlias
from xml.etree import ElementTree as ET

from leadline.core.targets import Target, Targets
from leadline.io.targets.cells import Reference, describe, typed
from leadline.io.targets.frames import longitude_latitude
from leadline.review.boulder_fields import FIELD_LABEL, BoulderField, fold

Row: TypeAlias = Mapping[str, str]

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LIST_ONLY = ("run", "as_issued", "format")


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


def _places(
    targets: Targets, reference: Reference
) -> Iterator[tuple[Row, str, BoulderField | None]]:
    """What a diver is sent, with a summary: single targets, then each field's shoalest rock."""
    single, fields = fold(targets)
    for target, row in zip(single, describe(single, reference), strict=True):
        yield row, _summary(target, row), None
    shoalest = describe(Targets(tuple(f.shoalest for f in fields), targets.frame), reference)
    for field, row in zip(fields, shoalest, strict=True):
        rock = _summary(field.shoalest, row)
        summary = f"{field.contents}. This is the shoalest, {row['id']}: {rock}"
        yield {**row, "id": field.name, "label": FIELD_LABEL}, summary, field


def _properties(row: Row) -> dict[str, str]:
    return {name: cell for name, cell in row.items() if name not in _LIST_ONLY}


def _summary(target: Target, row: Row) -> str:
    size = " x ".join(f"{float(row[name]):.2f}" for name in ("length", "width", "height"))
    parts = (
        f"{row['label']}, {size} m" if float(row["length"]) else row["label"],
        target.why_unnamed,
        _least_depth(row),
        _doubt(target),
        row["position_uncertainty"] and f"position within {row['position_uncertainty']} m (95%)",
        row["resurvey"],
        row["review"],
        row["note"],
    )
    return "; ".join(filter(None, parts))


def _doubt(target: Target) -> str:
    if not target.is_in_doubt or target.doubtful_z is None:
        return ""
    rise = f"{target.doubtful_z - target.z_top:.2f} m " * target.has_depth
    return f"may be {rise}shoaler (doubtful soundings: {target.doubtful_points})"


def _least_depth(row: Row) -> str:
    if not row["z_top"]:
        return "depth not known"
    text = f"least depth {row['least_depth']} m below {row['depth_datum']}"
    if not row["least_depth"]:
        text = f"top at z = {row['z_top']} m, not below {row['depth_datum']}"
    if row["top_x"]:
        text += f", at {row['top_latitude']}, {row['top_longitude']}"
        text += f" (x {row['top_x']}, y {row['top_y']})"
    return text


def _add(parent: ET.Element, tag: str, text: str = "", /, **attributes: str) -> ET.Element:
    element = ET.SubElement(parent, tag, attributes)
    element.text = text
    return element


def _write_xml(path: Path, root: ET.Element) -> None:
    ET.indent(root)
    text = _NOT_IN_XML.sub(" ", ET.tostring(root, "unicode"))
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n', "utf-8")
