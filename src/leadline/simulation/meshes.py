"""Other people's models of things, as solids that can be laid on a bed and sounded."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from leadline.core.arrays import Array, Rng
from leadline.core.errors import LeadlineError, require
from leadline.io.points.recorded import decoding
from leadline.simulation.solids import Placed, Solid, Stretched

SHORTEST, LONGEST = 0.25, 6.0  # metres: what the network's pixels and its view allow
CELLS = 110  # along a mesh's longest side
SAMPLES = 600_000


@dataclass(frozen=True, eq=False)
class Mesh:
    """A surface about its own middle, held as a grid of distances from it.

    Attributes:
        low: the position of the grid's first node.
        hull: its corners, and the outward unit normal and chance of each face that it can rest on.
    """

    label: str
    distances: Array
    low: Array
    cell: float
    hull: tuple[Array, Array, Array]

    @classmethod
    def of(cls, points: Array, label: str) -> "Mesh":
        """From points all over a surface, in metres."""
        points = points - points.mean(axis=0)
        cell = float(np.ptp(points, axis=0).max() / CELLS)
        low = points.min(axis=0) - 2 * cell
        nodes = np.rint((points - low) / cell).astype(int)
        empty = np.ones(nodes.max(axis=0) + 3, bool)
        empty[tuple(nodes.T)] = False
        distances = (ndimage.distance_transform_edt(empty) - 0.6) * cell
        hull = ConvexHull(points[:20_000], qhull_options="QJ")
        first, second, third = hull.points[hull.simplices.T]
        areas = np.linalg.norm(np.cross(second - first, third - first), axis=1)
        chances = areas / (np.abs(hull.equations[:, 3]) + cell)  # wide faces, with the weight low
        faces = hull.points[hull.vertices], hull.equations[:, :3], chances / chances.sum()
        return cls(label, distances.astype(np.float32), low, cell, faces)

    def distance(self, points: Array) -> Array:
        at = (points - self.low) / self.cell
        inside = at.clip(0, np.array(self.distances.shape) - 1)
        gap = ndimage.map_coordinates(self.distances, inside.T, order=1)
        beyond = np.linalg.norm(at - inside, axis=1) * self.cell
        return np.where(beyond > 0, np.hypot(gap, beyond), gap)

    def outline(self) -> Array:
        return self.hull[0]

    def at_rest(self, rng: Rng) -> Solid:
        """A little larger or smaller, and lying on a face of its hull."""
        _, normals, chances = self.hull
        factors = rng.uniform(0.85, 1.15) * rng.uniform(0.95, 1.05, 3)
        down = rng.choice(normals, p=chances) / factors
        turn = Rotation.align_vectors([(0, 0, -1)], [down])[0].as_matrix()
        return Placed(Stretched(self, factors), turn=turn)


def load_mesh(path: Path | str, label: str, length: float | None = None) -> Mesh:
    """Read a model of a thing, for the simulator to lay on its beds.

    Args:
        path: a PLY, OBJ, STL, OFF or GLB file, in any pose.
        label: the name that it is to be listed under.
        length: of its longest side in metres, if the file is not in metres.

    Returns:
        A solid, which takes its poses from its own shape.

    Examples:
        >>> import trimesh
        >>> _ = trimesh.creation.box((40, 20, 10)).export("crate.stl")
        >>> round(float(np.ptp(load_mesh("crate.stl", "crate", 1.2).outline()[:, 1])), 1)
        0.6
    """
    trimesh, path = require("trimesh", "formats"), Path(path)
    with decoding(path, "a mesh"), path.open("rb") as file:
        mesh = trimesh.load(file, path.suffix[1:].lower(), force="mesh", skip_materials=True)
        if not 0 < mesh.area < np.inf:
            raise LeadlineError(f"{path}: has no faces; give a mesh, not a cloud of points.")
        points = np.asarray(trimesh.sample.sample_surface(mesh, SAMPLES, seed=0)[0])
    own = float(np.ptp(points, axis=0).max())
    length = own if length is None else length
    if not SHORTEST <= length <= LONGEST:
        raise LeadlineError(
            f"{path}: would be {length:g} m long; give a length from {SHORTEST:g} to "
            f"{LONGEST:g} m, as in {label}={path.name}@1.2."
        )
    return Mesh.of(points * (length / own), label)


def named_mesh(words: str) -> Mesh:
    """From `LABEL=FILE`, or `LABEL=FILE@METRES`."""
    label, _, rest = words.partition("=")
    file, at, length = rest.rpartition("@")
    if not (label.strip() and rest):
        raise LeadlineError(f"mesh: {words!r} lacks a label or a file; give as in cart=cart.ply@1.")
    if at and length.replace(".", "", 1).isdecimal():
        return load_mesh(file, label.strip().lower(), float(length))
    return load_mesh(rest, label.strip().lower())
