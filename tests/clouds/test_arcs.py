"""Arcs are drawn here without the simulator: runs of beams that share one range."""

from dataclasses import replace

import numpy as np
import pytest

import leadline
from leadline.clouds import classify
from leadline.clouds.arcs import find_arcs
from leadline.core.stream import as_stream
from leadline.core.targets import PointClass

DEPTH, POST = 2.0, (5.0, 0.8)  # the post's range and height


def scan(beams=9, pan_deg=0.5, turn_deg=60, post=False):
    """Fans over a level bed. Each arc is loudest at the beam whose range it has."""
    rng = np.random.default_rng(0)
    pan, tilt = np.radians(np.mgrid[0:turn_deg:pan_deg, 45:81:0.17])
    true = DEPTH / np.cos(tilt)
    if post:
        meets = (np.abs(pan - 0.5) < 0.05) & (POST[0] / np.tan(tilt) > DEPTH - POST[1])
        true = np.where(meets, np.minimum(true, POST[0] / np.sin(tilt)), true)
    beam = np.arange(tilt.shape[1])
    arc = (beam + rng.integers(beams, size=(len(pan), 1))) // beams
    chosen = np.take_along_axis(rng.integers(beams, size=tilt.shape), arc, axis=1)
    source = (np.array([np.searchsorted(row, row) for row in arc]) + chosen).clip(max=beam[-1])
    ranges = np.take_along_axis(true, source, axis=1) + rng.normal(0, 0.005, tilt.shape)
    rays = np.stack([np.sin(tilt) * np.cos(pan), np.sin(tilt) * np.sin(pan), -np.cos(tilt)], -1)
    loudness = 9000 * np.exp(-(((beam - source) / 4) ** 2))
    xyz = (rays * ranges[..., None]).reshape(-1, 3)
    return leadline.PointCloud(xyz, fields={"intensity": loudness.ravel()}, z_declared=True)


def undone(cloud):
    echoes = find_arcs(as_stream(cloud)).undo(cloud.xyz)
    return echoes.xyz[echoes.index]


def test_the_bed_gets_flatter_and_more_so_with_intensity():
    cloud = scan()
    raw, middle, loudest = (
        np.std(xyz[:, 2]) for xyz in (cloud.xyz, undone(replace(cloud, fields={})), undone(cloud))
    )
    assert middle < 0.8 * raw and loudest < 0.4 * raw


def test_a_real_fan_gets_flatter(shared_data):
    fan = leadline.read(shared_data / "bv5000" / "end-of-one-fan.xyz", z_down=True)
    xyz = np.vstack([fan.xyz * (way, 1, 1) * (1, side, 1) for way in (1, -1) for side in (1, -1)])
    cloud = leadline.PointCloud(xyz, fields={"intensity": np.tile(fan.fields["intensity"], 4)})
    raw, after = (
        np.polyfit(np.hypot(*each[:, :2].T), each[:, 2], 1, full=True)[1]
        for each in (xyz, undone(cloud))
    )
    assert np.sqrt(after / raw) < 0.7


def test_clouds_without_arcs_about_their_origin_are_left_alone():
    arcs, rng = scan().xyz, np.random.default_rng(0)
    wall = rng.uniform((0, 10, -9), (10, 10.03, -4), (45_000, 3))
    swath = rng.uniform((-15, -15, -4), (15, 15, -3.9), (60_000, 3))
    for xyz in (
        scan(beams=1).xyz,
        *(arcs + np.array([[[7, -3, 0]], [[5e5, 4e6, 0]]])),
        swath,
        wall,
        arcs[:5],
    ):
        assert find_arcs(as_stream(xyz)) is None


def test_the_order_of_the_soundings_does_not_matter():
    cloud = scan(post=True)
    order = np.random.default_rng(1).permutation(len(cloud))
    assert (undone(cloud.select(order)) == undone(cloud)[order]).all()


def test_a_post_keeps_its_shoalest_sounding():
    cloud = scan(pan_deg=0.2, post=True)
    found, top = classify(cloud), cloud.xyz[:, 2].argmax()
    assert found.classes[top] in (PointClass.OBJECT, PointClass.STRUCTURE)
    assert (found.bed_positions(cloud.xyz)[top] == cloud.xyz[top]).all()
    findings = leadline.examine(cloud)
    (target,) = findings.targets
    assert (target.top_x, target.top_y, target.z_top) == pytest.approx(cloud.xyz[top], abs=0.001)
    assert target.points == len(findings.members[0])
