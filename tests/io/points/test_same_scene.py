"""One scene gives the same points and targets in every frame and format."""

import laspy
import numpy as np
import pyproj
import pytest

import leadline
from leadline.clouds.frames import to_frame
from leadline.simulation import sensors, surveys
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import make_scene

SITE, UTM, US_FOOT = np.array([583_000.0, 4_507_000, -10]), 26918, 1200 / 3937


@pytest.fixture(scope="module")
def scene():
    """A tripod scan in local metres, and its targets."""
    rng = np.random.default_rng(11)
    scene = make_scene(rng, "rugged", 10, 9)
    head = surveys.head_above(scene, (0, 0), 2.2)
    fans = sensors.tripod(head, 0.6, 0.25, (-45.0, -15.0))
    xyz = surveys.scan(rng, scene, fans, Acoustics(arc_beams=6), head).cloud.xyz.round(3)
    targets = leadline.detect(xyz)
    assert len(targets) >= 5
    return xyz, targets


def text(path, header, xyz, decimals=3):
    np.savetxt(path, xyz, f"%.{decimals}f", ",", header=header, comments="")


def in_crs(xyz, crs):
    step = pyproj.Transformer.from_crs(UTM, crs, always_xy=True)
    return np.column_stack(step.transform(*(xyz + SITE).T))


def las_in_feet(path, xyz):
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.offsets, header.scales = np.array([1_912_000, 14_786_000, 0]), np.full(3, 1e-3)
    header.add_crs(pyproj.CRS("EPSG:4438+6360"))  # this UTM zone, in US feet
    las = laspy.LasData(header)
    las.x, las.y, las.z = ((xyz + SITE) / US_FOOT).T
    las.write(path)


def written(path, xyz):
    leadline.write(leadline.PointCloud(xyz + SITE), path)


VARIANTS = {  # how to save the scene, and the options to read it with
    "utm.csv": (
        lambda path, xyz: text(path, "Easting,Northing,Elevation", xyz + SITE),
        {"crs": UTM},
    ),
    "feet.csv": (lambda path, xyz: text(path, "", (xyz + SITE) / US_FOOT), {"units": "us-ft"}),
    "feet.las": (las_in_feet, {}),
    "depth.csv": (lambda path, xyz: text(path, "x,y,Depth", (xyz + SITE) * (1, 1, -1)), {}),
    "down.xyz": (lambda path, xyz: text(path, "", (xyz + SITE) * (1, 1, -1)), {"z_down": True}),
    "shuffled.xyz": (
        lambda path, xyz: text(path, "", np.random.default_rng(0).permutation(xyz + SITE)),
        {},
    ),
    "degrees.csv": (
        lambda path, xyz: text(path, "lon,lat,z", in_crs(xyz, 4269), 9),
        {"crs": 4269},
    ),
    **{f"scene.{suffix}": (written, {}) for suffix in ("laz", "ply", "pcd", "e57", "pts")},
}


@pytest.mark.parametrize("name", VARIANTS)
def test_same_points_and_targets(scene, tmp_path, name):
    (xyz, expected), (save, options) = scene, VARIANTS[name]
    save(tmp_path / name, xyz)
    cloud = leadline.read(tmp_path / name, **options)
    np.testing.assert_allclose(np.sort(cloud.xyz - SITE, axis=0), np.sort(xyz, axis=0), atol=2e-4)
    targets = leadline.detect(cloud)
    assert [(t.id, t.label) for t in targets] == [(t.id, t.label) for t in expected]
    found, wanted = ([(t.x, t.y, t.z_top) for t in each] for each in (targets, expected))
    shift = np.abs(found - SITE - wanted)
    assert np.hypot(*shift[:, :2].T).max() < 0.05
    # Three strays over a boulder pass for a mast, and which of them count follows the lattice.
    assert np.sort(shift[:, 2])[-2] < 0.002 and shift[:, 2].max() < 0.15


@pytest.mark.parametrize(
    "crs", [2263, 3857, 4978], ids=["state plane", "Web Mercator", "geocentric"]
)
def test_another_kind_of_crs_gives_the_same_shape(scene, tmp_path, crs):
    xyz = scene[0][::200]
    step = pyproj.Transformer.from_crs(
        "EPSG:32618", pyproj.CRS(crs).to_3d() if crs == 4978 else crs, always_xy=True
    )
    saved = np.column_stack(step.transform(*(xyz + SITE).T)) / [1, 1, US_FOOT if crs == 2263 else 1]
    text(tmp_path / "a.csv", "", saved, 6)
    cloud = leadline.read(tmp_path / "a.csv", crs=crs)
    assert np.ptp(cloud.xyz, axis=0) == pytest.approx(np.ptp(xyz, axis=0), rel=0.02)
    back = to_frame(cloud, leadline.Frame(pyproj.CRS(32618)))
    np.testing.assert_allclose(back.xyz, xyz + SITE, rtol=0, atol=1e-3)
