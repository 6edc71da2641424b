"""Rigid motions, as (4, 4) matrices."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from leadline.core.arrays import Array

UP = np.array([0.0, 0.0, 1.0])


def move(pose: Array, xyz: Array) -> Array:
    return xyz @ pose[:3, :3].T + pose[:3, 3]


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
