"""E57, through pye57: every scan, Cartesian or spherical, placed by its pose."""

from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError, require
from leadline.io.crs import parse_crs
from leadline.io.points.recorded import Recorded, check_count, decoding, field_name, flat_fields

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_STANDARD = {
    "intensity": "intensity",
    "red": "colorRed",
    "green": "colorGreen",
    "blue": "colorBlue",
}
_EXTENSION = "leadline"  # E57 takes other fields only under a named extension


def read(path: Path) -> Recorded:
    pye57 = require("pye57", "e57")
    with decoding(path, "E57"):
        file = pye57.libe57.ImageFile(bytes(path), "r")  # pye57.E57 may delete it on an error
        try:
            root = file.root()
            headers = [pye57.ScanHeader(root["data3D"][at]) for at in range(len(root["data3D"]))]
            check_count(sum(header.point_count for header in headers), path)
            scans = [_read_scan(pye57.libe57, file, each) for each in headers if each.point_count]
            crs = root["coordinateMetadata"].value() if root.isDefined("coordinateMetadata") else ""
        finally:
            file.close()
    points = _joined(scans)
    if crs.strip():
        try:
            points.crs = found if (found := parse_crs(crs, path.name)).is_projected else None
        except LeadlineError:
            points.notes.append("The file's CRS record cannot be understood; give `crs=`.")
    points.unit = points.z_unit = 1.0  # by the standard, whatever the CRS
    points.z_down = False if points.crs else None
    return points


def write(points: Recorded, path: Path) -> list[str]:
    """One scan of doubles; pye57's own writer would round them to 32 bits."""
    e57 = require("pye57", "e57").libe57
    columns = dict(zip(_CARTESIAN, points.xyz.T, strict=True))
    for name, values in flat_fields(points.fields).items():
        plain = name.encode("ascii", "replace").decode().replace("?", "_")
        columns[_STANDARD.get(name, f"{_EXTENSION}:{'_' * plain[0].isdigit()}{plain}")] = values
    file = e57.ImageFile(bytes(path), "w")
    try:
        scan = _start_file(e57, file, parse_crs(points.crs, "").to_wkt() if points.crs else "")
        prototype = e57.StructureNode(file)
        for name, values in columns.items():
            prototype.set(name, _node_for(e57, file, values))
        records = e57.CompressedVectorNode(file, prototype, e57.VectorNode(file, True))
        scan.set("points", records)
        arrays = {name: np.array(values, dtype=np.float64) for name, values in columns.items()}
        writer = records.writer(_buffers(e57, file, arrays))
        writer.write(len(points.xyz))
        writer.close()
    finally:
        file.close()
    return []


def _buffers(e57: ModuleType, file: Any, arrays: dict[str, Array]) -> Any:
    buffers = e57.VectorSourceDestBuffer()
    for name, values in arrays.items():
        buffers.append(e57.SourceDestBuffer(file, name, values, len(values), True, True))
    return buffers


def _read_scan(e57: ModuleType, file: Any, header: Any) -> Recorded:
    prototype = e57.StructureNode(header.points.prototype())
    numeric = (e57.FloatNode, e57.IntegerNode, e57.ScaledIntegerNode)
    names = [name for name in header.point_fields if isinstance(prototype[name], numeric)]
    arrays = {name: np.empty(header.point_count) for name in names}
    reader = header.points.reader(_buffers(e57, file, arrays))
    reader.read()
    reader.close()
    if _CARTESIAN[0] in arrays:
        xyz = np.column_stack([arrays[name] for name in _CARTESIAN])
        invalid = arrays.get("cartesianInvalidState")
    else:
        distance, azimuth, elevation = (arrays[name] for name in _SPHERICAL)
        level = distance * np.cos(elevation)
        xyz = np.column_stack(
            [level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)]
        )
        invalid = arrays.get("sphericalInvalidState")
    if invalid is not None:
        xyz[invalid != 0] = np.nan
    ours = {theirs: name for name, theirs in _STANDARD.items()}
    fields: dict[str, Array] = {}
    for name, values in arrays.items():
        if not name.startswith(("cartesian", "spherical")):
            whole = isinstance(prototype[name], e57.IntegerNode)
            key = field_name(ours.get(name, name.rpartition(":")[2]), fields)
            fields[key] = values.astype(np.int64) if whole else values
    return Recorded(_posed(xyz, header.node), fields)


def _posed(xyz: Array, scan: Any) -> Array:
    if not scan.isDefined("pose"):
        return xyz
    from scipy.spatial.transform import Rotation

    pose = scan["pose"]
    if pose.isDefined("rotation") and any(turn := [pose["rotation"][k].value() for k in "xyzw"]):
        xyz = Rotation.from_quat(turn).apply(xyz)
    if pose.isDefined("translation"):
        xyz = xyz + np.array([pose["translation"][axis].value() for axis in "xyz"])
    return xyz


def _joined(scans: list[Recorded]) -> Recorded:
    """All scans' points, with the fields that they all have, numbered by scan."""
    if len(scans) <= 1:
        return scans[0] if scans else Recorded(np.empty((0, 3)))
    shared = [name for name in scans[0].fields if all(name in scan.fields for scan in scans)]
    fields = {name: np.concatenate([scan.fields[name] for scan in scans]) for name in shared}
    numbers = np.arange(1, len(scans) + 1, dtype=np.uint16)
    fields["point_source_id"] = np.repeat(numbers, [len(scan.xyz) for scan in scans])
    note = f"Joined {len(scans)} scans, each placed by its pose."
    return Recorded(np.concatenate([scan.xyz for scan in scans]), fields, notes=[note])


def _start_file(e57: ModuleType, file: Any, crs: str) -> Any:
    """Write the header, and give the node of an empty scan."""
    file.extensionsAdd("", e57.E57_V1_0_URI)
    file.extensionsAdd(_EXTENSION, "urn:leadline:fields")
    root, scan, scans = file.root(), e57.StructureNode(file), e57.VectorNode(file, True)
    root.set("formatName", e57.StringNode(file, "ASTM E57 3D Imaging Data File"))
    root.set("versionMajor", e57.IntegerNode(file, e57.E57_FORMAT_MAJOR))
    root.set("versionMinor", e57.IntegerNode(file, e57.E57_FORMAT_MINOR))
    root.set("coordinateMetadata", e57.StringNode(file, crs))
    root.set("data3D", scans)
    root.set("images2D", e57.VectorNode(file, True))
    for node in (root, scan):
        node.set("guid", e57.StringNode(file, f"{{{uuid4()}}}"))
    scans.append(scan)
    return scan


def _node_for(e57: ModuleType, file: Any, values: Array) -> Any:
    if values.dtype.kind == "f":
        return e57.FloatNode(file, 0.0, e57.E57_DOUBLE)
    return e57.IntegerNode(file, 0, int(values.min(initial=0)), int(values.max(initial=1)))
