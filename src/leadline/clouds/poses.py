"""Rigid motions, as (4, 4) matrices."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from leadline.core.arrays import Array

UP = np.array([0.0, 0.0, 1.0])


def move(pose: Array, xyz: Array) -> Array:
    moved = xyz @ np.ascontiguousarray(pose[:3, :3].T)
    moved += pose[:3, 3]
    return moved


def rotate_about(centre: Array, rotation: Rotation, shift: ArrayLike = 0.0) -> Array:
    """Rotate about a point, then shift."""
    pose = np.eye(4)
    pose[:3, :3] = rotation.as_matrix()
    pose[:3, 3] = centre - pose[:3, :3] @ centre + np.asarray(shift)
    return pose


def turn_about(centre: Array, angle_deg: float, shift: Array | None = None) -> Array:
    """Turn anticlockwise in plan about a point, then shift in plan."""
    rotation = Rotation.from_rotvec(UP * np.radians(angle_deg))
    return rotate_about(np.append(centre, 0), rotation, 0 if shift is None else np.append(shift, 0))


def tilt_about(centre: Array, normal: Array, shift: ArrayLike = 0.0) -> Array:
    """The smallest rotation about a point that makes `normal` vertical, then a shift."""
    return rotate_about(centre, Rotation.align_vectors([UP], [normal])[0], shift)


def turn_deg(pose: Array) -> float:
    """How far a nearly level pose turns, anticlockwise in plan."""
    return float(np.degrees(np.arctan2(pose[1, 0] - pose[0, 1], pose[0, 0] + pose[1, 1])))


def tilt_deg(pose: Array) -> float:
    return float(np.degrees(np.arccos(np.clip(pose[2, 2], -1, 1))))


def adjust(
    poses: Sequence[Array], links: Mapping[tuple[int, int], tuple[Array, Array]]
) -> list[Array]:
    """Nudge all poses but the first to agree best with the motions measured between them.

    `links[i, j]` holds the motion from frame j to frame i, and its (6, 6) information for a
    small rotation vector and shift in frame j. One linear step suffices for errors of centimetres.
    """
    count = 6 * len(poses)
    normal, pull = np.eye(count) * 1e-6, np.zeros(count)
    for (i, j), (measured, information) in links.items():
        back = np.linalg.inv(poses[j]) @ poses[i]
        miss = back @ measured
        error = np.append(Rotation.from_matrix(miss[:3, :3]).as_rotvec(), miss[:3, 3])
        design = np.hstack([-_adjoint(back), np.eye(6)])
        at = np.r_[6 * i : 6 * i + 6, 6 * j : 6 * j + 6]
        normal[np.ix_(at, at)] += design.T @ information @ design
        pull[at] += design.T @ information @ error
    steps = np.append(np.zeros(6), np.linalg.solve(normal[6:, 6:], pull[6:])).reshape(-1, 6)
    nudges = (rotate_about(np.zeros(3), Rotation.from_rotvec(step[:3]), step[3:]) for step in steps)
    return [pose @ nudge for pose, nudge in zip(poses, nudges, strict=True)]


def _adjoint(pose: Array) -> Array:
    """Carries a small rotation vector and shift from a pose's own frame to its parent's."""
    rotation, shift = pose[:3, :3], pose[:3, 3]
    return np.block([[rotation, np.zeros((3, 3))], [np.cross(shift, rotation.T).T, rotation]])
