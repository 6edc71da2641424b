import numpy as np

from leadline.clouds.ground import PLANE_BAND, fit_plane
from leadline.core.targets import PointClass
from leadline.simulation import simulate


def test_the_papers_plane_removes_a_harbours_floor_and_leaves_its_tires():
    scan = simulate(2, "harbour")
    xyz, fields = scan.cloud.xyz, scan.cloud.fields
    a, b, c = fit_plane(xyz)
    is_left = xyz[:, 2] - xyz[:, :2] @ (a, b) - c > PLANE_BAND
    assert is_left[fields["classification"] == PointClass.BED].mean() < 0.01
    left = np.bincount(fields["target"][is_left], minlength=len(scan.targets) + 1)
    tires = [t for t in scan.targets if t.label == "tire" and t.points >= 50]
    assert len(tires) >= 3 and len({t.label for t in scan.targets}) >= 4
    assert all(t.length > 0.85 and left[int(t.id)] > 0.1 * t.points for t in tires)
