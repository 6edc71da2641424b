import csv

import numpy as np
import pytest
import rasterio

from leadline import LeadlineError, Planner
from leadline.change import Pile
from leadline.core.ping import direction
from leadline.scanning import surface_from_log
from leadline.scanning.beam import Echoes
from leadline.scanning.structures import Skyline
from leadline.simulation import KnownBed, SimulatedRig, load_bed

PILE = Pile.round(2.25, 0, 1.5)


def scan(bed, pings, **settings):
    rig, planner = SimulatedRig(bed, 5, 0.01), Planner(bed.radius, 5, **settings)
    for _ in range(pings):
        planner.tell_many([rig.ping(*planner.ask())])
    return planner


def test_a_round_pile_hides_what_its_tangents_enclose():
    xy = np.random.default_rng(0).uniform(-8, 8, (3000, 2))
    xy = xy[np.hypot(*xy.T) > 3]
    outside = np.abs(np.arctan2(xy[:, 1], xy[:, 0])) - np.arcsin(0.75 / 2.25)
    sure = np.abs(outside) > 0.005
    assert (Skyline([PILE]).hides(xy) == (outside < 0))[sure].all()


def test_clearance_is_the_least_angle_to_a_face_within_range():
    rng = np.random.default_rng(0)
    axes, ranges = (
        direction(rng.uniform(-180, 180, 40), rng.uniform(0, 60, 40)),
        rng.uniform(2.5, 8, 40),
    )
    face = np.array([(*xy, z) for xy in PILE.outline(0.03) for z in np.arange(-8, 0, 0.03)])
    away = np.linalg.norm(face, axis=1)
    angles = np.where(away < ranges[:, None], np.arccos(axes @ face.T / away), np.pi).min(axis=1)
    found = Skyline([PILE]).clearance(Echoes(0 * axes, axes, ranges))
    near = (angles > 0.05) & (angles < 1)
    assert near.sum() > 10 and found[near] == pytest.approx(angles[near], abs=0.02)


@pytest.mark.parametrize(
    "solid",
    [
        lambda x, y: np.hypot(x + 1, y - 2) < 0.75,
        lambda x, y: y > 1.5,
        lambda x, y: (np.abs(x + 1) < 0.8) & (np.abs(y - 2.3) < 0.8),
    ],
    ids=["round", "wall", "square"],
)
def test_a_structure_that_was_not_given_is_noticed_and_left_out(solid):
    planner = scan(KnownBed("site", lambda xy: np.where(solid(*xy.T), 1.0, -5.0), 6), 70)
    echoes = planner.echoes()
    assert np.nanmax(echoes[:, 2]) < -4.8 and np.isnan(echoes[-15:, 2]).sum() < 4
    assert Skyline(planner.piles).hides(np.array([(-2, 4.5), (0, -3)])).tolist() == [True, False]


def test_a_head_inside_a_pile_is_refused():
    with pytest.raises(LeadlineError, match="head inside"):
        Planner(6, piles=[Pile.round(0.5, 0, 1.5)])


def test_a_pier_is_scanned_measured_and_watched_from_one_side(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (
        cli("scan", "--simulate", "pier", "--pile", 2.25, 0, 1.5, "--pings", 70, "-o", "a").code
        == 0
    )
    bed = surface_from_log("a/pings.csv")
    assert len(bed.echoes) > 65
    assert np.abs(bed.echoes[:, 2] - load_bed("pier").height(bed.echoes[:, :2])).max() < 0.1
    cli("surface", "a", "-o", "bed.tif")
    for file in ("a/surface.tif", "bed.tif"):
        with rasterio.open(file) as tif:
            behind, beside = tif.sample([(4, 0), (4, 3)], masked=True)
        assert behind.mask[0] and beside[0] == pytest.approx(-5, abs=0.1)

    assert cli("monitor", "a", "-o", "watch", "--trigger", -7.2).code == 0
    (row,) = csv.DictReader((tmp_path / "watch/series.csv").read_text("utf-8-sig").splitlines())
    assert row["trigger_status"] == "not surveyed"
    assert float(row["depth"]) == pytest.approx(1.5, rel=0.1)
    assert "hidden" in (tmp_path / "watch/report.html").read_text("utf-8")
    assert cli("monitor", "a", "-o", "watch", "--trigger", -6.55).code == 3
