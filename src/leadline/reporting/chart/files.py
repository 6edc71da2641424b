"""A chart's tables, grids and lines, in the survey's own CRS and horizontal unit."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leadline.charting.chart import Chart
from leadline.charting.clearance import Clearance
from leadline.charting.spots import Spot
from leadline.core.arrays import Array
from leadline.core.targets import Target, Targets
from leadline.io.crs import crs_label
from leadline.io.rasters.bag import write_bag
from leadline.io.rasters.geotiff import write_geotiff
from leadline.io.targets.cells import Reference
from leadline.io.targets.frames import degrees_accuracy, longitude_latitude
from leadline.io.text.writing import write_csv
from leadline.io.units import unit_name
from leadline.reporting import dxf, exports
from leadline.reporting.chart.wording import depth_text, rise_text

_TEXT_HEIGHT = 2  # millimetres at the chart's scale


def write_grids(folder: Path, chart: Chart) -> None:
    """`bed.tif`, `bed.bag` if there is a CRS, and `s44.tif` if there is an order."""
    seabed, frame = chart.seabed, chart.bed.frame
    bands = {
        "elevation": _rounded_up(seabed.charted),
        "sigma": seabed.sigma,
        "shoalest": _rounded_up(seabed.shoalest),
        "fitted": seabed.fitted,
    }
    tags = {"heights": "metres, up", "uncertainty": "one sigma"}
    write_geotiff(folder / "bed.tif", seabed.grid, bands, frame, **tags)
    if frame.crs:
        heights = _rounded_up(seabed.charted - chart.level)
        write_bag(folder / "bed.bag", seabed.grid, heights, seabed.sigma, frame, chart.datum)
    if found := chart.evidence:
        bands = {"cube": found.cube, "uncertainty_95": found.uncertainty, "allowed": found.allowed}
        write_geotiff(folder / "s44.tif", seabed.grid, bands, frame, order=found.order.name)


def write_tables(folder: Path, chart: Chart) -> None:
    _write_soundings(folder / "soundings.csv", chart, chart.soundings)
    _write_spots(folder / "obstructions.csv", chart, chart.obstructions, "height", ("area",))
    write_csv(folder / "levels.csv", ("depth", "area", "volume"), chart.water)
    if len(aside := chart.set_aside):
        _write_soundings(folder / "set-aside.csv", chart, aside[np.lexsort(-aside.T)])
    if chart.offsets:
        write_csv(folder / "line-offsets.csv", chart.offsets[0]._fields, chart.offsets)
    if chart.clearance:
        _write_clearance(folder, chart, chart.clearance)


def write_geojson(path: Path, chart: Chart) -> None:
    """In WGS 84 or, for a survey that is not tied to it, in coordinates that the file names."""
    frame, unit = chart.bed.frame, chart.bed.frame.metres_per_unit
    pairs = [(depth, line) for depth, lines in chart.contours.lines.items() for line in lines]
    xy = np.vstack([np.empty((0, 2)), *(line for _, line in pairs)])
    collection: dict[str, object] = {"type": "FeatureCollection"}
    if has_degrees(chart):
        xy = longitude_latitude(xy, frame).round(9)
    else:
        local = f'LOCAL_CS["Local",UNIT["{unit_name(unit)}",{unit!r}]]'
        name = crs_label(frame.crs) if frame.crs else local
        xy, collection["crs"] = (xy / unit).round(4), {"type": "name", "properties": {"name": name}}
    placed = np.split(xy, np.cumsum([len(line) for _, line in pairs]))
    collection["features"] = [
        {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": line.tolist()},
            "properties": {"depth": depth, "elevation": round(chart.level - depth, 6)},
        }
        for (depth, _), line in zip(pairs, placed, strict=False)
    ]
    path.write_text(json.dumps(collection), "utf-8")


def write_dxf(path: Path, chart: Chart) -> None:
    """Contours at their elevations in metres, and the printed soundings, as DXF R12."""
    from ezdxf.addons import r12writer

    unit = chart.bed.frame.metres_per_unit
    height = _TEXT_HEIGHT * chart.sheet.millimetre / unit
    with r12writer(path) as drawing:
        for depth, lines in chart.contours.lines.items():
            for line in lines:
                corners = np.c_[line / unit, np.full(len(line), chart.level - depth)]
                drawing.add_polyline(corners.round(4).tolist(), layer="CONTOURS")
        for place in (chart.soundings / (unit, unit, 1)).tolist():
            text = depth_text(chart.level - place[2])
            drawing.add_text(text, place, height, align="MIDDLE_CENTER", layer="SOUNDINGS")


def has_degrees(chart: Chart) -> bool:
    return degrees_accuracy(chart.bed.bounds, chart.bed.frame) is not None


def _write_clearance(folder: Path, chart: Chart, clearance: Clearance) -> None:
    volumes = [("above_design", *clearance.above_design), ("overdepth", *clearance.overdepth)]
    write_csv(folder / "clearance.csv", ("quantity", "volume", "low", "high"), volumes)
    spots = clearance.high_spots
    _write_spots(folder / "high-spots.csv", chart, spots, "above_design", ("area", "volume"))
    waypoints = Targets(tuple(map(_as_target, spots)), chart.bed.frame)
    reference = Reference(chart.level or None)
    if spots:
        dxf.write_dxf(folder / "high-spots.dxf", waypoints, reference)
    if spots and has_degrees(chart):
        exports.write_gpx(folder / "high-spots.gpx", waypoints, reference)


def _as_target(spot: Spot) -> Target:
    """A waypoint, which has no size."""
    x, y, z = spot.xyz
    note = f"{spot.kind}, {rise_text(spot.height)} m above the design"
    return Target(
        spot.name,
        "high spot",
        1,
        x,
        y,
        z,
        z,
        0,
        0,
        0,
        0,
        1,
        note=note,
        top_x=x,
        top_y=y,
    )


def _write_soundings(path: Path, chart: Chart, xyz: Array) -> None:
    names, rows = _places(chart, xyz)
    write_csv(path, ("x", "y", "depth", *names), rows)


def _write_spots(
    path: Path, chart: Chart, spots: Sequence[Spot], height: str, sizes: Sequence[str]
) -> None:
    names, places = _places(chart, np.reshape([spot.xyz for spot in spots], (-1, 3)))
    rows = (
        (
            s.name,
            *place[:3],
            rise_text(s.height, 3),
            *(getattr(s, size) for size in sizes),
            s.kind,
            *place[3:],
        )
        for s, place in zip(spots, places, strict=True)
    )
    write_csv(path, ("id", "x", "y", "least_depth", height, *sizes, "kind", *names), rows)


def _places(chart: Chart, xyz: Array) -> tuple[tuple[str, ...], list[list[str]]]:
    """Rows of x, y and depth, and the names of any columns that follow."""
    frame = chart.bed.frame
    rows = [
        [
            f"{x / frame.metres_per_unit:z.3f}",
            f"{y / frame.metres_per_unit:z.3f}",
            depth_text(chart.level - z, 3),
        ]
        for x, y, z in xyz.tolist()
    ]
    for row, (longitude, latitude) in zip(
        rows, longitude_latitude(xyz[:, :2], frame), strict=False
    ):
        row += [f"{latitude:.8f}", f"{longitude:.8f}"]
    return ("latitude", "longitude") * has_degrees(chart), rows


def _rounded_up(z: Array) -> Array:
    """In single precision, and never lower."""
    single = z.astype(np.float32)
    return np.where(single < z, np.nextafter(single, np.float32(np.inf)), single)
