"""LAS, LAZ and COPC, through laspy."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING

import laspy
import numpy as np

from leadline.core import stream
from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress
from leadline.core.stream import Stream
from leadline.io.points.formats.las_layout import EXACT, lay_out, to_records
from leadline.io.points.recorded import (
    MAX_STREAMED_POINTS,
    Recorded,
    Wanted,
    check_count,
    cut_short,
    decoding,
    field_name,
)

if TYPE_CHECKING:
    from pyproj import CRS

COLOURS = {"red", "green", "blue"}
_ECHOES = ("return_number", "number_of_returns")
SCAN_ANGLE_STEP_DEG = 0.006


def read(path: Path, wanted: Wanted, most: int, progress: Progress) -> Iterator[Recorded]:
    """The file in parts, with the `wanted` fields. Over `most` points are refused."""
    used: set[str] = set()
    with _opened(path, wanted) as file:
        header = file.header
        for records in _records(file, path, most, progress):
            xyz = np.empty((len(records), 3))
            for axis, name in enumerate("XYZ"):
                np.multiply(records.array[name], header.scales[axis], out=xyz[:, axis])
            xyz += header.offsets
            yield Recorded(xyz, _fields_in_use(records, wanted, used))
    none = laspy.ScaleAwarePointRecord.zeros(0, header=header)
    used |= COLOURS if used & COLOURS else set()
    last = Recorded(np.empty((0, 3)))
    last.blank = {
        name: values
        for name, (values, extra) in _fields(none, wanted).items()
        if extra or name in used
    }
    if header.vlrs.get_by_id("LASF_Projection") or header.evlrs:
        from leadline.io.points.formats.las_crs import read_reference  # loads PROJ

        read_reference(header, last)
    yield last


def write(points: Stream, crs: CRS | None, path: Path, progress: Progress) -> list[str]:
    """LAS 1.4 with point format 6, 7 or 8, which hold classes above 31."""
    header, stored_as = lay_out(points, crs, path)
    with laspy.open(path, "w", header=header) as file:
        for chunk in points.reporting(progress, f"writing {path.name}"):
            file.write_points(to_records(chunk, header, stored_as))
    return []


def recompress(source: Path, target: Path, progress: Progress) -> int:
    """Copy every record as it is, to LAS 1.4 or LAZ. Gives the number of points."""
    with _opened(source) as file:
        header = deepcopy(file.header)
        for records in (header.vlrs, header.evlrs or []):  # a COPC index would not match
            records[:] = [record for record in records if record.user_id != "copc"]
        header.version = max(header.version, laspy.header.Version(1, 4))
        with laspy.open(target, "w", header=header) as copy:
            for points in _records(file, source, MAX_STREAMED_POINTS, progress):
                copy.write_points(points)
            if header.evlrs:
                copy.write_evlrs(header.evlrs)
    return int(file.header.point_count)


def _opened(path: Path, wanted: Wanted | None = None) -> laspy.LasReader:
    """LAZ 1.4 holds its fields in layers, and is quicker to read without some."""
    with decoding(path, "LAS"):
        file = laspy.open(path)
    names = file.header.point_format.standard_dimension_names
    if wanted and set(filter(wanted, names)) <= {"classification", "withheld"}:
        layers = laspy.DecompressionSelection
        marks = layers.CLASSIFICATION | layers.FLAGS | layers.ALL_EXTRA_BYTES
        file.decompression_selection = layers.base() | layers.Z | marks
    return file


def _records(
    file: laspy.LasReader, path: Path, most: int, progress: Progress
) -> Iterator[laspy.ScaleAwarePointRecord]:
    header = file.header
    room = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
    if not header.are_points_compressed and room < header.point_count:
        raise cut_short(path, max(room, 0), header.point_count)
    has_more = header.number_of_evlrs or header.start_of_waveform_data_packet_record
    if not (header.are_points_compressed or has_more) and room > 1.01 * header.point_count + 50:
        raise LeadlineError(
            f"{path}: holds {room:,} points, but its header counts {header.point_count:,}, as "
            "after a crash; export it again, or mend it with lasinfo -repair."
        )
    check_count(header.point_count, path, most)
    for start in range(0, header.point_count, stream.CHUNK_POINTS):
        progress(start / header.point_count, f"reading {path.name}")
        with decoding(path, "LAS"):
            records = file.read_points(stream.CHUNK_POINTS)
        yield records


def _fields(records: laspy.ScaleAwarePointRecord, wanted: Wanted) -> dict[str, tuple[Array, bool]]:
    """Each wanted field's values, and whether it is an extra one."""
    layout = records.point_format
    extra = {name.removeprefix(EXACT): name for name in layout.extra_dimension_names}
    stored = {name: name for name in layout.standard_dimension_names if name not in ("X", "Y", "Z")}
    if "scan_angle_rank" in stored:
        stored["scan_angle"] = stored.pop("scan_angle_rank")
    for name, stored_as in extra.items():
        stored[name if stored_as == EXACT + name else field_name(name, stored)] = stored_as
    fields = {}
    for name, stored_as in stored.items():
        if wanted(name):
            values = np.array(records[stored_as])
            if stored_as == "scan_angle_rank":
                values = (values / SCAN_ANGLE_STEP_DEG).round().astype(np.int16)
            fields[name] = values, stored_as in extra.values()
    return fields


def _fields_in_use(
    records: laspy.ScaleAwarePointRecord, wanted: Wanted, used: set[str]
) -> dict[str, Array]:
    """The extra fields, and others that are not all 0. Adds to `used` those that say something."""
    fields = {
        name: each
        for name, (each, extra) in _fields(records, wanted).items()
        if extra or each.any()
    }
    # One echo a beam says nothing.
    used.update(name for name in fields if name not in _ECHOES or (fields[name] != 1).any())
    return fields
