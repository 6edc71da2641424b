"""Overlapping tiles, so that work follows where the points are and memory stays bounded.

with Job(folder) as job:
    tiling = job.split(points, Shape(lattice=10, side=60, margin=4))
    results = list(tiling.map(function))
"""

from leadline.tiles.job import Job, Tiling
from leadline.tiles.plan import Shape
from leadline.tiles.tile import Tile
from leadline.tiles.workfolder import WORK

__all__ = ["WORK", "Job", "Shape", "Tile", "Tiling"]
