"""A survey's bed as a GeoTIFF."""

from pathlib import Path

import numpy as np

from leadline.core.errors import LeadlineError
from leadline.io.geotiff import write_geotiff
from leadline.surfaces.fit import Bed
from leadline.surfaces.gridding import map_bed


def check_name(path: Path) -> None:
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise LeadlineError(f"{path}: a surface is written as GeoTIFF; end the name in .tif.")


def write_surface(bed: Bed, path: Path | str, cell: float | None = None) -> str:
    """Write elevation and sigma, in metres. Returns a sentence on what was written."""
    path = Path(path)
    check_name(path)
    mapped = map_bed(bed, cell)
    grid, measured = mapped.grid, np.isfinite(mapped.sigma)
    if not measured.any():
        raise LeadlineError(f"{bed.source}: no cell is near a sounding; raise the maximum gap.")
    bands = {"elevation": mapped.elevation, "sigma": mapped.sigma}
    write_geotiff(path, grid, bands, bed.frame, heights="metres, up", uncertainty="one sigma")
    return (
        f"Wrote {grid.columns:,} × {grid.rows:,} cells of {grid.cell:.4g} m to {path}: "
        f"{measured.mean():.0%} measured, median sigma {np.median(mapped.sigma[measured]):.2g} m."
    )
