import numpy as np
from scipy.spatial.transform import Rotation

from leadline.io.points.odometry import follow


def test_frames_of_a_drifting_sonar_are_placed_and_a_stranger_is_not():
    rng, frames, poses = np.random.default_rng(0), [], []
    for step in range(6):
        x, y = rng.uniform(0, 4, (2, 4000)) + np.array([[0.3 * step], [0]])
        scene = np.c_[x, y, 0.3 * np.sin(2 * x) * np.cos(3 * y) + 0.1 * x * y - 2]
        pose = np.eye(4)
        pose[:3, :3] = Rotation.from_euler("z", step, degrees=True).as_matrix()
        pose[:3, 3] = np.array([0.04, -0.03, 0.01]) * step
        frames.append((scene - pose[:3, 3]) @ pose[:3, :3] + rng.normal(0, 0.005, scene.shape))
        poses.append(pose)
    found = follow([*frames[:3], frames[0] + 50, *frames[3:]])
    assert found.pop(3) is None
    np.testing.assert_allclose(found, poses, atol=0.01)
