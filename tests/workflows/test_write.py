from dataclasses import replace

import gpxpy
import numpy as np
import pytest
import rasterio
from pyproj import CRS

import leadline
from leadline import Frame, LeadlineError, Target, Targets
from leadline.core.targets import Review
from leadline.io.targets import read_targets

TIRE = Target("T1", "tire", 0.9, 500_000, 10, -7.8, -8, 0.7, 0.7, 0.2, 0, 240)


@pytest.fixture(scope="module")
def flat():
    return np.random.default_rng(0).uniform((0, 0, -5.01), (4, 4, -4.99), (2000, 3))


def test_a_bed_becomes_a_grid_of_the_cell_asked_for(flat, tmp_path):
    leadline.write(leadline.fit_surface(flat), tmp_path / "bed.tif", cell=0.5)
    with rasterio.open(tmp_path / "bed.tif") as grid:
        assert grid.res == (0.5, 0.5) and grid.read(1) == pytest.approx(-5, abs=0.02)


@pytest.mark.parametrize(
    ("job", "table"),
    [
        (leadline.examine, "targets.csv"),
        (leadline.measure_scour, "scour.csv"),
        (lambda xyz: leadline.measure_change(xyz, xyz[::2]), "change.csv"),
    ],
)
def test_each_job_becomes_its_commands_folder(job, table, flat, tmp_path):
    leadline.write(job(flat), str(tmp_path))
    assert {table, "report.html"} <= {path.name for path in tmp_path.iterdir()}


def test_a_list_keeps_rejected_targets_but_waypoints_do_not(tmp_path):
    rows = (TIRE, replace(TIRE, id="T2", review=Review.REJECTED))
    targets = Targets(rows, Frame(CRS("EPSG:32651")))
    assert leadline.write(targets, tmp_path / "list.csv") == []
    assert [target.id for target in read_targets(tmp_path / "list.csv")] == ["T1", "T2"]
    assert "Left out 1 rejected" in leadline.write(targets, tmp_path / "list.GPX")[0]
    (waypoint,) = gpxpy.parse((tmp_path / "list.GPX").read_text(encoding="utf-8")).waypoints
    assert waypoint.longitude == pytest.approx(123)


@pytest.mark.parametrize(
    ("result", "name", "words"),
    [
        (Targets((TIRE,)), "list.kml", "has no CRS"),
        (Targets((TIRE,)), "list.laz", "no name for a target list"),
        (TIRE, "tire.csv", "Target cannot be written"),
    ],
)
def test_what_cannot_be_written_is_refused(result, name, words, tmp_path):
    with pytest.raises(LeadlineError, match=words):
        leadline.write(result, tmp_path / name)
    assert not list(tmp_path.iterdir())
