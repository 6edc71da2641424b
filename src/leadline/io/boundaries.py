"""Reading areas, such as a berth or a lake, from GeoJSON, DXF or a table of corners."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry import shape

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import LeadlineError
from leadline.core.shifts import transform, wgs84
from leadline.io.crs import parse_crs
from leadline.io.drawings import read_lines
from leadline.io.text import cells
from leadline.io.text.columns import describe_all, find_axes
from leadline.io.text.table import Table, open_text, read_table

GivenArea: TypeAlias = Path | str | shapely.Geometry | ArrayLike
"""A file or, in the survey's own coordinates, a Shapely polygon or (n, 2) corners."""

_SNAP = 0.01  # units; the ends of drawn lines that are this near each other meet
_NAMES = ("x", "y", "easting", "northing", "lat", "lon", "latitude", "longitude")


def read_area(
    given: GivenArea, frame: Frame, bounds: Array, *, islands: bool = False
) -> shapely.Geometry:
    """An area in metres, which must reach the survey's (2, 2) `bounds`.

    A polygon keeps its holes. A drawn line inside another cuts a hole only if there are `islands`.
    """
    name = str(given) if isinstance(given, Path | str) else "boundary"
    shapes, crs = _shapes(given, name)
    area = _enclosed(shapes, name, islands, snap=crs is None)
    survey, unit = shapely.box(*bounds.ravel()), frame.metres_per_unit
    readings = [] if crs else [shapely.transform(area, lambda xy: xy * unit)]
    if crs and frame.crs is None:
        raise LeadlineError(f"{name}: is in {crs.name}, but the survey has no CRS; give `crs=`.")
    if frame.crs and (crs or _could_be_degrees(area)):
        source, target = crs or wgs84(), frame.crs
        readings.append(shapely.transform(area, lambda xy: transform(xy, source, target) * unit))
    for placed in readings:
        if np.isfinite(placed.bounds).all() and placed.intersects(survey):
            return placed
    (west, south), (east, north) = bounds / unit
    x, y = area.bounds[:2]
    raise LeadlineError(
        f"{name}: lies near {x:.10g}, {y:.10g} and misses the survey, which has x from {west:.0f} "
        f"to {east:.0f} and y from {south:.0f} to {north:.0f}; check its CRS, its units and the "
        "order of its columns."
    )


def _shapes(given: GivenArea, name: str) -> tuple[list[shapely.Geometry], Any]:
    """The lines and polygons, and their CRS if it is stated."""
    if isinstance(given, shapely.Geometry):
        return [given], None
    if not isinstance(given, Path | str):
        return _rings(np.asarray(given, float), name), None
    path = Path(given)
    if not path.is_file():
        raise LeadlineError(f"{path}: no such file; give GeoJSON, DXF or a table of corners.")
    if path.suffix.lower() in (".shp", ".gpkg", ".kml", ".kmz", ".dwg"):
        raise LeadlineError(f"{path}: is not read; save it as GeoJSON or DXF, as QGIS can.")
    if path.suffix.lower() == ".dxf":
        return [shapely.LineString(line) for line in read_lines(path) if len(line) > 1], None
    if path.suffix.lower() in (".geojson", ".json"):
        return _read_geojson(path)
    corners, in_degrees = _corners(read_table(path, _NAMES))
    return _rings(corners, name), wgs84() if in_degrees else None


def _read_geojson(path: Path) -> tuple[list[shapely.Geometry], Any]:
    def geometries(node: dict[str, Any]) -> Iterator[shapely.Geometry]:
        if "coordinates" in node:
            yield shape(node)
        for child in (*node.get("features", ()), *node.get("geometries", ()), node.get("geometry")):
            yield from geometries(child) if child else ()

    try:
        with open_text(path) as file:
            root = json.load(file)
        shapes, named = list(geometries(root)), (root.get("crs") or {}).get("properties", {})
    except (ValueError, TypeError, AttributeError, shapely.errors.ShapelyError) as error:
        raise LeadlineError(f"{path}: is not GeoJSON ({error}); export it again.") from error
    return shapes, parse_crs(named["name"], str(path)) if "name" in named else None


def _corners(table: Table) -> tuple[Array, bool]:
    """The (n, 2) positions, east first, and whether they are degrees."""
    axes = find_axes([*table.names, "z"], prefer_degrees=False)
    if axes and axes[0].role == "lon":
        angles = [[cells.angle(cell) for cell in table.texts(axis.at)] for axis in axes[:2]]
        return np.array(angles, float).T * [-1 if axis.negative else 1 for axis in axes[:2]], True
    if not axes and (describe_all(table.names) or len(table.layout.numeric) != 2):
        raise LeadlineError(f"{table.source}: does not name its corners' columns; head them x,y.")
    columns = [axis.at for axis in axes[:2]] if axes else table.layout.numeric
    return np.column_stack([table.numbers(at) for at in columns]), False


def _rings(corners: Array, name: str) -> list[shapely.Geometry]:
    """A ring ends where its first corner comes again, or else with the list."""
    if corners.ndim != 2 or corners.shape[1] < 2 or not np.isfinite(corners).all():
        raise LeadlineError(f"{name}: some corners are not pairs of numbers; mend them.")
    corners = corners[np.diff(corners[:, :2], axis=0, prepend=np.inf).any(axis=1), :2]
    rings = []
    while len(corners) > 2:
        again = np.flatnonzero((corners[1:] == corners[0]).all(axis=1))
        ring, corners = np.split(corners, [again[0] + 2 if len(again) else len(corners)])
        rings.append(shapely.LineString(np.vstack([ring, ring[0]])))
    if len(corners):
        raise LeadlineError(f"{name}: ends with under three corners of an area; add the rest.")
    return rings


def _enclosed(
    shapes: list[shapely.Geometry], name: str, islands: bool, snap: bool
) -> shapely.Geometry:
    parts = shapely.get_parts(shapely.force_2d(shapes)) if shapes else []
    areas = [part for part in parts if isinstance(part, shapely.Polygon)]
    lines = [part for part in parts if isinstance(part, shapely.LineString)]
    if not all(shapely.is_valid(areas)) or not all(shapely.is_simple(lines)):
        raise LeadlineError(f"{name}: crosses itself; list the corners in order round the edge.")
    if lines:
        drawn = shapely.MultiLineString(lines)
        grid = _SNAP if snap and not _could_be_degrees(drawn) else None
        noded = shapely.union_all(lines, grid_size=grid)
        faces = shapely.build_area(noded) if islands else shapely.polygonize([noded])
        areas += [shapely.set_precision(face, 0) for face in shapely.get_parts(faces)]
    if (area := shapely.union_all(areas)).area == 0:
        raise LeadlineError(f"{name}: encloses no area; give a polygon or a closed line.")
    loose = shapely.difference(lines, area.buffer(2 * _SNAP)) if lines and not islands else []
    if len(ends := shapely.get_coordinates(loose)):
        x, y = ends[0]
        raise LeadlineError(f"{name}: the line at {x:.10g}, {y:.10g} is open; close or delete it.")
    return area


def _could_be_degrees(geometry: shapely.Geometry) -> bool:
    return bool((np.abs(geometry.bounds) <= (180, 90, 180, 90)).all())
