"""A survey's bed as a GeoTIFF."""

from pathlib import Path

import numpy as np

from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, part_of, silent
from leadline.io.rasters.blocks import Blocks
from leadline.io.rasters.geotiff import write_blocks
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.gridding import grid_bed, natural_cell
from leadline.surfaces.tiled import TiledBed


def check_name(path: Path) -> None:
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise LeadlineError(f"{path}: a surface is written as GeoTIFF; end the name in .tif.")


def write_surface(
    bed: FittedBed | TiledBed,
    path: Path | str,
    cell: float | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write elevation, sigma and the shoalest sounding, in metres. Returns any notes, and last a
    sentence on the file."""
    path = Path(path)
    check_name(path)
    blocks, notes = grid_bed(bed, cell, path.parent, part_of(progress, 0, 0.95))
    grid = blocks.grid
    if not blocks.count:
        raise LeadlineError(f"{bed.source}: no cell is near a sounding; raise `max_gap=`.")
    progress(0.95, "writing")
    tags = {"heights": "metres, up", "uncertainty": "one sigma"}
    write_blocks(path, grid, ("elevation", "sigma", "shoalest"), blocks, bed.frame, tags)
    written = (
        f"Wrote {grid.columns:,} × {grid.rows:,} cells of {grid.cell:.4g} m to {path}: "
        f"{blocks.count:,} measured, median sigma {_median_sigma(blocks):.2g} m."
    )
    if cell is None and not bed.grid and grid.cell > 2 * natural_cell(bed):
        written += " The survey spreads too widely for a finer cell; map its parts apart for one."
    return [*notes, written]


def _median_sigma(blocks: Blocks) -> float:
    """Of about a million cells at most."""
    step = blocks.count // 1_000_000 + 1
    return float(np.nanmedian(np.concatenate([values[1, ::step].copy() for _, values in blocks])))
