"""Measured beds and other people's meshes, put together into surveys with known truth."""

from functools import cache
from pathlib import Path

import numpy as np
import trimesh
from scipy import ndimage

import leadline

DATA = Path(__file__).parents[2] / "shared" / "data"
BEDS = {
    "R2Sonic bay": "multibeam/r2sonic-bay.laz",
    "River dunes": "river-bed/dunes-and-boulders.xyz",
    "EM2040 sand": "multibeam/em2040c-sand.laz",
}
SQUARES = {"R2Sonic bay": (6, 9, 20), "River dunes": (0.5, 8, 11), "EM2040 sand": (6, 9, 14)}
"""The corner and side, in metres from the file's own corner, of a square that is all sounded."""


@cache
def whole_bed(name):
    xyz = leadline.read(DATA / BEDS[name], z_down=False).xyz
    return xyz - (*xyz[:, :2].min(axis=0), np.median(xyz[:, 2]) + 12)


def bed(name, side, spacing, rng):
    """A measured square, mirrored to fill a larger one, and thinned at random to a spacing.

    For a finer spacing than its own, soundings are used again a few centimetres away.
    """
    *corner, size = SQUARES[name]
    xyz = whole_bed(name) - (*corner, 0)
    xyz = xyz[((xyz[:, :2] >= 0) & (xyz[:, :2] < size)).all(axis=1)]
    copies = []
    for place in np.ndindex(*[int(np.ceil(side / size))] * 2):
        count = round(size**2 / spacing**2)
        part = xyz[rng.choice(len(xyz), count, replace=count > len(xyz))]
        part[:, :2] += rng.uniform(-0.07, 0.07, (count, 2)) * (count > len(xyz))
        xy = np.where(np.array(place) % 2, size - part[:, :2], part[:, :2]) + np.multiply(
            place, size
        )
        copies.append(np.column_stack([xy, part[:, 2]]))
    xyz = np.vstack(copies)
    return xyz[(xyz[:, :2] < side).all(axis=1)]


def in_pings(xyz, across, along):
    """The soundings nearest to the nodes of a lattice, as a fast boat's pings leave them."""
    node = np.rint(xyz[:, :2] / (across, along))
    order = np.argsort(np.hypot(*(xyz[:, :2] - node * (across, along)).T))
    return xyz[order[np.unique(node[order], axis=0, return_index=True)[1]]]


@cache
def mesh_points(name):
    """Points all over a mesh, with its longest axis along x and of length 1."""
    mesh = trimesh.load(DATA / "shapes" / f"{name}.ply")
    points = trimesh.sample.sample_surface(mesh, 300_000, seed=0)[0]
    points = points[:, np.argsort(-np.ptp(points, axis=0))]
    points -= (*(points.min(axis=0) + points.max(axis=0))[:2] / 2, points[:, 2].min())
    return points / np.ptp(points[:, 0])


def top_of(points, cell):
    """A function that gives the height of a shape's upper surface at positions, or 0 off it."""
    low = points[:, :2].min(axis=0) - 2 * cell
    index = ((points[:, :2] - low) / cell).astype(int)
    top = np.zeros(index.max(axis=0) + 3)
    np.maximum.at(top, tuple(index.T), points[:, 2])
    return lambda xy: ndimage.map_coordinates(top, ((xy - low) / cell - 0.5).T, order=0)


def solid(kind, length, rng):
    """The upper surface of a cube, a slab, a stub, a ramp or a mesh."""
    height = {"cube": length, "slab": 0.55, "stub": 2.5}.get(kind)
    if kind == "stub":
        return lambda xy: height * (np.hypot(*xy.T) < min(length, 1.5) / 2)
    if kind == "ramp":
        inside = (length / 2, length / 6)
        return lambda xy: (abs(xy) < inside).all(axis=1) * (0.2 * xy[:, 0] + 0.1 * length)
    if height:
        inside = (length / 2, length / 2 * (rng.uniform(0.3, 1) if kind == "slab" else 1))
        return lambda xy: min(height, 6) * (abs(xy) < inside).all(axis=1)
    return top_of(mesh_points(kind) * length, length / 120)


def raise_out(xyz, shape, centre, angle):
    """Lift the soundings that would have met a shape's top. Gives their rows and their rise."""
    cos, sin = np.cos(angle), np.sin(angle)
    near = np.flatnonzero((abs(xyz[:, :2] - centre) < 15).all(axis=1))
    rise = shape((xyz[near, :2] - centre) @ [[cos, -sin], [sin, cos]])
    rows, rise = near[rise > 0], rise[rise > 0]
    xyz[rows, 2] += rise
    return rows, rise


def with_blunders(xyz, spacing, rng, share=0.015):
    """Strings and sheets, from 1 to 40 m off the bed. Gives the soundings and which are bad.

    Most take the place of the bed's soundings. Shoal sheets are second echoes, and leave them.
    """
    xyz, bad, extra = xyz.copy(), np.zeros(len(xyz), bool), [np.empty((0, 3))]
    while bad.sum() + sum(map(len, extra)) < share * len(xyz):
        is_sheet, is_deep = rng.random(2) < (0.25, 0.65)
        half = spacing * np.array([rng.uniform(3, 15), rng.uniform(1.5, 4) if is_sheet else 0.5])
        offsets = xyz[:, :2] - xyz[rng.integers(len(xyz)), :2]
        rows = np.flatnonzero((abs(offsets) < half).all(axis=1) & ~bad)
        off = np.exp(rng.uniform(0, np.log(40 if is_deep else 9))) * (-1 if is_deep else 1)
        off = off * (1 + rng.uniform(-0.3, 0.3) * offsets[rows, 0] / half[0])
        off += rng.normal(0, 0.05, len(rows))
        if is_sheet and not is_deep:
            extra.append(xyz[rows] + np.outer(off, (0, 0, 1)) + (spacing / 2, spacing / 2, 0))
        else:
            xyz[rows, 2] += off
            bad[rows] = True
    xyz = np.vstack([xyz, *extra])
    return xyz, np.append(bad, np.ones(len(xyz) - len(bad), bool))
