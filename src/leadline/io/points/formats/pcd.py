"""PCD in its three encodings, through pypcd4."""

import io
import re
from pathlib import Path

import numpy as np

from leadline.core.errors import require
from leadline.io.points.recorded import (
    Recorded,
    check_count,
    cut_short,
    decoding,
    flat_fields,
    from_columns,
)

SINGLE_PRECISION_LOSS = 1e-5  # PCL needs 32-bit positions, so they are used if they lose no more
_PADDING = "#$%&~~"  # how pypcd4 renames a field called "_"


def read(path: Path) -> Recorded:
    pypcd4 = require("pypcd4", "formats")
    with decoding(path, "PCD"):
        header, encoding, body = re.split(rb"(?m)^(DATA .*\n)", path.read_bytes(), maxsplit=1)
        lines = (header + encoding).decode(errors="replace").splitlines()
        metadata = pypcd4.MetaData.parse_header(lines)
        check_count(metadata.points, path)
        if b"ascii" in encoding:  # as 32-bit floats, northings would lose digits
            wide = [(name, "f8") for name in metadata.build_dtype().names]
            rows = (
                np.loadtxt(io.BytesIO(body), wide, ndmin=1) if body.strip() else np.empty(0, wide)
            )
        else:
            rows = pypcd4.PointCloud.from_path(path).pc_data
    if len(rows) < metadata.points:
        raise cut_short(path, len(rows), metadata.points)
    names = [name for name in rows.dtype.names or () if not name.startswith(_PADDING)]
    points = from_columns({name: np.array(rows[name]) for name in names}, path)
    for name in {"rgb", "rgba"} & points.fields.keys():
        stored = points.fields.pop(name).astype(metadata.build_dtype()[name])
        packed = stored.view(np.uint32) if stored.itemsize == 4 else stored.astype(np.uint32)
        for colour, shift in (("red", 16), ("green", 8), ("blue", 0)):
            points.fields[colour] = (packed >> shift).astype(np.uint8)
    return points


def write(points: Recorded, path: Path) -> list[str]:
    pypcd4 = require("pypcd4", "formats")
    single = points.xyz.astype(np.float32)
    keeps = np.abs(single - points.xyz).max(initial=0) <= SINGLE_PRECISION_LOSS
    xyz = single if keeps else points.xyz
    columns = {**dict(zip("xyz", xyz.T, strict=True)), **flat_fields(points.fields)}
    types = [values.dtype.newbyteorder("=") for values in columns.values()]
    cloud = pypcd4.PointCloud.from_points(list(columns.values()), list(columns), types)
    cloud.save(path, pypcd4.Encoding.BINARY)
    return []
