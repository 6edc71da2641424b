"""Following a moving 3D sonar by aligning its frames (generalized ICP, through small_gicp)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import require

VOXEL = 0.05
NEIGHBOURS = 20  # to fit a local plane
REACHES = (0.5, 0.15)  # to match points: first across a frame's motion, then closely
LEAST_OVERLAP, RENEW_BELOW = 0.3, 0.7  # shares of a frame that match the key frame


def follow(frames: Sequence[Array]) -> list[Array | None]:
    """Each frame's (4, 4) pose in the first one's, or None if it cannot be aligned.

    Frames are matched to a key frame that changes only when the view has, so errors add up slowly.
    """
    gicp = require("small_gicp", "register")
    poses: list[Array | None] = []
    key: tuple[Any, Any] | None = None
    key_pose = relative = np.eye(4)
    for xyz in frames:
        poses.append(None)
        if len(xyz) < 5 * NEIGHBOURS:
            continue
        cloud, tree = gicp.preprocess_points(xyz, VOXEL, NEIGHBOURS)
        key, found = key or (cloud, tree), relative
        for reach in REACHES:
            result = gicp.align(key[0], cloud, key[1], found, max_correspondence_distance=reach)
            found = np.array(result.T_target_source)
        if (overlap := result.num_inliers / cloud.size()) >= LEAST_OVERLAP:
            poses[-1], relative = key_pose @ found, found
            if overlap < RENEW_BELOW:
                key, key_pose, relative = (cloud, tree), key_pose @ found, np.eye(4)
    return poses
