"""PLY, read through trimesh. Of a mesh, the vertices are read."""

import io
import re
from pathlib import Path

import numpy as np

from leadline.core.errors import require
from leadline.io.points.recorded import Recorded, cut_short, decoding, flat_fields, from_columns

_TYPES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "f4": "float",
    "f8": "double",
}


def read(path: Path) -> Recorded:
    ply = require("trimesh.exchange.ply", "formats")
    with decoding(path, "PLY"):
        header, end, body = path.read_bytes().partition(b"end_header")
        header = re.sub(rb"(?m)^(comment|obj_info)\b.*\n", b"", header)  # in any encoding
        if re.search(rb"format\s+ascii", header):  # as 32-bit floats, northings would lose digits
            header = re.sub(rb"property\s+float(32)?\b", b"property double", header)
        loaded = ply.load_ply(
            io.BytesIO(header + end + body), fix_texture=False, skip_materials=True
        )
        vertex = loaded["metadata"]["_ply_raw"]["vertex"]
        columns = {
            name.removeprefix("scalar_"): np.ravel(vertex["data"][name])  # CloudCompare's prefix
            for name in vertex["properties"]
        }
        points = from_columns(columns, path)
    if len(points.xyz) < vertex["length"]:
        raise cut_short(path, len(points.xyz), vertex["length"])
    return points


def write(points: Recorded, path: Path) -> list[str]:
    """Binary, with positions as doubles; trimesh would round them to 32 bits."""
    columns = {**dict(zip("xyz", points.xyz.T, strict=True)), **flat_fields(points.fields)}
    codes = {name: _storable(values) for name, values in columns.items()}
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(points.xyz)}",
        *(f"property {_TYPES[code]} {name}" for name, code in codes.items()),
        "end_header\n",
    ]
    layout = [(name, "<" + code) for name, code in codes.items()]
    with path.open("wb") as file:
        file.write("\n".join(header).encode())
        np.rec.fromarrays(list(columns.values()), dtype=layout).tofile(file)
    return []


def _storable(values: np.ndarray) -> str:
    """The NumPy code of a PLY type that holds the values. PLY has no 64-bit integers."""
    if (code := values.dtype.str[1:]) in _TYPES:
        return code
    return "i4" if (values.astype(np.int32) == values).all() else "f8"
