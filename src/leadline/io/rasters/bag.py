"""Writing a BAG, and reading the refined nodes of one, of which GDAL shows only an overview."""

import io
import mmap
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil

from leadline.core.arrays import Array
from leadline.core.cloud import Frame
from leadline.core.errors import require
from leadline.core.grid import Grid
from leadline.core.shifts import horizontal_part
from leadline.io.crs import heights_above
from leadline.io.points.recorded import check_count

NULL = 1e6
_NO_REFINEMENT = 0xFFFFFFFF


def is_refined(path: Path) -> bool:
    """HDF5 keeps names as plain text, so an ordinary BAG is known without h5py."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content[:4] == b"\x89HDF" and content.find(b"varres_refinements") >= 0


def overview(path: Path) -> bytes:
    """The file without its refinements, of which some make GDAL refuse the whole."""
    h5py, content = require("h5py", "formats"), io.BytesIO()
    with h5py.File(path, "r") as file, h5py.File(content, "w") as plain:
        root = plain.create_group("BAG_root")
        root.attrs.update(file["BAG_root"].attrs)
        for name in ("metadata", "elevation", "uncertainty"):
            file.copy(f"BAG_root/{name}", root)
    return content.getvalue()


def read_nodes(path: Path, south_west: Array, cell: Array) -> tuple[Array, Array]:
    """Every node's (n, 3) position and its uncertainty, given the overview's corner and cell.

    An overview cell that has a value but no refinement is a node too.
    """
    with require("h5py", "formats").File(path, "r") as file:
        root = file["BAG_root"]
        check_count(root["varres_refinements"].size, path)
        cells, nodes = root["varres_metadata"][:], root["varres_refinements"][:].ravel()
        overview = np.column_stack([root[name][:].ravel() for name in ("elevation", "uncertainty")])
    corners = south_west + cell * np.indices(cells.shape)[::-1].reshape(2, -1).T  # rows run north
    cells = cells.ravel()

    def pairs(name: str) -> Array:
        return np.column_stack([cells[f"{name}_x"], cells[f"{name}_y"]]).astype(float)

    counts = (cells["index"] != _NO_REFINEMENT) * pairs("dimensions").prod(axis=1).astype(int)
    owner = np.repeat(np.arange(len(cells)), counts)
    number = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts)
    row, column = np.divmod(number, cells["dimensions_x"][owner])
    xy = (corners + pairs("sw_corner"))[owner] + np.c_[column, row] * pairs("resolution")[owner]
    nodes = nodes[cells["index"][owner] + number]
    refined = np.column_stack([xy, *(nodes[name] for name in nodes.dtype.names)])
    table = np.vstack([refined, np.column_stack([corners + cell / 2, overview])[counts == 0]])
    table = table[table[:, 2] != NULL]
    return table[:, :3].copy(), np.where(table[:, 3] == NULL, np.nan, table[:, 3])


def write_bag(
    path: Path, grid: Grid, elevation: Array, uncertainty: Array, frame: Frame, datum: str
) -> None:
    """Write heights above a named datum and their sigma, with row 0 in the south, through GDAL."""
    assert frame.crs is not None
    unit, bands = frame.metres_per_unit, np.array([elevation, uncertainty], np.float32)
    cell, north = grid.cell / unit, (grid.south + grid.rows * grid.cell) / unit
    with rasterio.MemoryFile() as source, rasterio.MemoryFile(ext=".bag") as copy:
        with source.open(
            driver="GTiff",
            height=grid.rows,
            width=grid.columns,
            count=2,
            dtype="float32",
            nodata=NULL,
            crs=horizontal_part(frame.crs).to_wkt(),
            transform=rasterio.Affine(cell, 0, grid.west / unit, 0, -cell, north),
        ) as file:
            file.write(np.nan_to_num(bands, nan=NULL)[:, ::-1])
        rasterio.shutil.copy(
            source.name,
            copy.name,
            driver="BAG",
            VAR_VERT_WKT=heights_above(datum).to_wkt("WKT1_GDAL"),
            VAR_VERTICAL_UNCERT_CODE="productUncert",
            VAR_ABSTRACT="Shoal-biased elevations in metres. Uncertainty is one sigma.",
            ZLEVEL=1,
        )
        path.write_bytes(copy.read())
