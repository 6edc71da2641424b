"""Jobs on surveys too large to fit whole, made small by lowering the sizes at which they are."""

import numpy as np
import pytest

import leadline
from leadline.simulation.holes import KnownHole
from leadline.surfaces import overview, tiled
from leadline.tiles import Job


@pytest.fixture
def too_large(monkeypatch):
    def start(most):
        monkeypatch.setattr(overview, "WHOLE_POINTS", 0)
        monkeypatch.setattr(overview, "MOST_POINTS", most)
        monkeypatch.setattr(tiled, "TILE_POINTS", 20_000)
        monkeypatch.setattr("leadline.core.stream.CHUNK_POINTS", 15_000)
        for name in ("tiles.job", "io.points.files"):
            monkeypatch.setattr(f"leadline.{name}.HELD_POINTS", 0)

    return start


@pytest.mark.parametrize("faces", [True, False])
def test_a_bridge_is_measured_from_close_ups(too_large, tmp_path, faces):
    rng, holes = np.random.default_rng(0), [KnownHole(z, 2 * z, slope=(0, 0.02)) for z in (1, 1.5)]
    spans = [hole.survey(rng, 15_000, half_width=7, pile_points=faces) for hole in holes]
    spans[1] += (14, 0, 0)
    too_large(most=10_000)
    with Job(tmp_path) as job:
        found = leadline.measure_scour(np.vstack(spans), trigger=-9.3, job=job)
    assert found.bed.count < 10_000
    assert [check.trigger_status for check in found.piles] == [
        "above" if faces else "not surveyed",
        "below",
    ]
    for check, hole in zip(found.piles, holes, strict=True):
        assert check.pile.diameter == pytest.approx(hole.pile_diameter, rel=0.05)
        assert check.depth.low < hole.depth < check.depth.high
        assert check.volume.value == pytest.approx(hole.volume, rel=0.04)
    assert len(found.holes) == 2


def test_a_chart_of_means_still_answers_for_every_sounding(too_large, tmp_path):
    rng = np.random.default_rng(1)
    xyz = rng.uniform((0, 0, -9.02), (40, 20, -8.98), (40_000, 3))
    xyz[:, 2] += 0.6 * np.exp(-((xyz[:, :2] - (30, 10)) ** 2).sum(axis=1) / 9)
    xyz[(abs(xyz[:, :2] - (20, 5)) < (1.5, 1)).all(axis=1), 2] += 1  # across the tiles' edge
    xyz = np.r_[xyz[np.hypot(*(xyz[:, :2] - 10).T) > 0.9], [(5, 5, -2), (9e3, 9e3, 0)]].round(3)
    leadline.write(xyz, tmp_path / "berth.las")
    options = {"design_depth": 8.7, "order": "special", "cell": 0.25}
    whole = leadline.charting.make_chart(leadline.read(tmp_path / "berth.las"), **options)
    too_large(most=5_000)
    made = leadline.workflows.chart(tmp_path / "berth.las", tmp_path / "out", **options)

    assert made.bed.count < 5_000
    assert made.least_depth == whole.least_depth
    assert [(s.kind, s.xyz) for s in made.high_spots] == [(s.kind, s.xyz) for s in whole.high_spots]
    assert [s.xyz for s in made.obstructions] == [s.xyz for s in whole.obstructions]
    assert len(made.high_spots) == 2 and len(made.obstructions) == 1
    np.testing.assert_array_equal(made.set_aside, whole.set_aside)
    assert made.clearance.unsurveyed == pytest.approx(whole.clearance.unsurveyed, rel=0.05)
    assert made.clearance.unsurveyed == pytest.approx(np.pi * 0.9**2, rel=0.25)
    volumes = (chart.clearance.above_design.value for chart in (made, whole))
    assert next(volumes) == pytest.approx(next(volumes), rel=0.05)
    assert made.evidence.detected == pytest.approx(whole.evidence.detected, abs=0.01)
