"""Choosing a LAS header, and a place for each field, that lose nothing of a cloud."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import laspy
import numpy as np

from leadline import __version__
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.stream import Stream, extent_of
from leadline.io.points.recorded import field_name

if TYPE_CHECKING:
    from pyproj import CRS

# A field whose values do not fit the LAS slot of its name is stored whole under this prefix.
EXACT = "exact_"
SCALES = (1e-3, 1e-4, 1e-5, 1e-6)
SECONDS_IN_WEEK = 604_800


def lay_out(points: Stream, crs: CRS | None, path: Path) -> tuple[laspy.LasHeader, dict[str, str]]:
    """A header, and the name under which it stores each numeric field. Takes one pass."""
    fields = {name: each for name, each in points.blank.items() if each.dtype.kind in "biuf"}
    header = laspy.LasHeader(
        version="1.4", point_format=8 if "nir" in fields else 7 if "red" in fields else 6
    )
    header.generating_software = f"Leadline {__version__}"
    header.global_encoding.wkt = True
    slots = {slot.name: slot for slot in header.point_format.standard_dimensions}
    needs = _Needs({name: slots[name] for name in fields if name in slots})
    for chunk in points:
        needs.add(chunk)
    if len(points):
        header.offsets, header.scales = needs.offsets_and_scales(path)
    if needs.long_times:
        header.global_encoding.gps_time_type = laspy.header.GpsTimeType.STANDARD
    if crs is not None:
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(_wkt(crs)))
    stored_as: dict[str, str] = {}
    for name, values in fields.items():
        if name in needs.fitting:
            stored_as[name] = name
            continue
        short = (EXACT + name if name in slots else name).encode()[:28].decode(errors="ignore")
        stored_as[name] = field_name(short, {"x", "y", "z", *slots, *stored_as.values()})
        kind = values.dtype.str[1:].replace("f2", "f4").replace("b1", "u1")
        shape = str(values.shape[1]) if values.ndim > 1 else ""
        header.add_extra_dim(laspy.ExtraBytesParams(stored_as[name], shape + kind))
    return header, stored_as


def to_records(
    chunk: PointCloud, header: laspy.LasHeader, stored_as: dict[str, str]
) -> laspy.ScaleAwarePointRecord:
    records = laspy.ScaleAwarePointRecord.zeros(len(chunk), header=header)
    for axis, name in enumerate("XYZ"):
        steps = (chunk.xyz[:, axis] - header.offsets[axis]) / header.scales[axis]
        records.array[name] = np.rint(steps, out=steps)
    records["return_number"] = records["number_of_returns"] = np.ones(len(chunk), np.uint8)
    for name, stored in stored_as.items():
        kind = header.point_format.dimension_by_name(stored).dtype or np.dtype(np.uint8)
        records[stored] = chunk.fields[name].astype(kind.base, copy=False)
    return records


@dataclass
class _Needs:
    """What the chunks seen so far ask of a header.

    Attributes:
        fitting: the standard slots that can hold the field of their name.
        lossless: for each axis, the steps that its values are multiples of.
    """

    fitting: dict[str, laspy.DimensionInfo]
    lossless: list[tuple[float, ...]] = field(default_factory=lambda: [SCALES] * 3)
    corners: list[Array] = field(default_factory=list)
    long_times: bool = False

    def add(self, chunk: PointCloud) -> None:
        self.corners.append(extent_of(chunk.xyz))
        for axis, values in enumerate(chunk.xyz.T):
            self.lossless[axis] = _dividing(values - values[0] // 1, self.lossless[axis])
        self.fitting = {
            name: slot for name, slot in self.fitting.items() if _fits(chunk.fields[name], slot)
        }
        if "gps_time" in self.fitting:
            time = chunk.fields["gps_time"]
            self.long_times |= bool(((time < 0) | (time > SECONDS_IN_WEEK)).any())

    def offsets_and_scales(self, path: Path) -> tuple[Array, Array]:
        """Each axis gets the coarsest step that loses nothing, or the finest that 32 bits hold."""
        corners = extent_of(np.vstack(self.corners))
        offsets, scales = corners.sum(axis=0) // 2, []
        for reach, lossless in zip(abs(corners - offsets).max(axis=0), self.lossless, strict=True):
            usable = [scale for scale in SCALES if reach / scale < 2**31 - 1]
            if not usable:
                raise LeadlineError(
                    f"{path.name}: points lie {2 * reach:,.0f} units apart, too far for LAS to "
                    "keep millimetres; remove the stray ones, or write CSV."
                )
            scales.append(max((*lossless[:1], usable[-1])))
        return offsets, np.array(scales)


def _dividing(values: Array, scales: tuple[float, ...]) -> tuple[float, ...]:
    """Those of the steps, each a tenth of the last, that the values are multiples of."""
    for at, scale in enumerate(scales):
        if all(_whole(each / scale) for each in (values[:100], values)):
            return scales[at:]
    return ()


def _whole(steps: Array) -> bool:
    return bool(np.abs(steps - np.rint(steps)).max() < 0.01)


def _fits(values: Array, slot: laspy.DimensionInfo) -> bool:
    if values.ndim > 1 or slot.kind == laspy.DimensionKind.FloatingPoint:
        return values.ndim == 1
    whole = values.dtype.kind != "f" or (values == values.round()).all()
    return bool(whole and slot.min <= values.min() and values.max() <= slot.max)


def _wkt(crs: CRS) -> str:
    """WKT 1, which LAS 1.4 asks for, unless the CRS cannot be written in it."""
    from pyproj.exceptions import CRSError

    try:
        return crs.to_wkt("WKT1_GDAL")
    except CRSError:
        return crs.to_wkt()
