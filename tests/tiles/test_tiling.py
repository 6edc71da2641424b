import time

import numpy as np
import pytest
from scipy.spatial import KDTree

from leadline import LeadlineError
from leadline.core import stream
from leadline.tiles import Job, Shape, job, pacing

SHAPE = Shape(lattice=4.8, side=20, margin=3, most=400)


@pytest.fixture(params=["held", "spooled"])
def work(request, tmp_path, monkeypatch):
    if request.param == "spooled":
        monkeypatch.setattr(job, "HELD_POINTS", 0)
        monkeypatch.setattr(stream, "CHUNK_POINTS", 400)
    with Job(tmp_path / "out" / "work") as opened:
        yield opened
    assert list(tmp_path.iterdir()) == []


def scattered(seed, count=1500):
    rng = np.random.default_rng(seed)
    centre = rng.choice([0, -3e5, 5e6], 3)
    return (centre + rng.normal(0, rng.uniform(2, 40, 3), (count, 3))).round(1)


def core_rows(tile):
    return tile.rows[tile.core]


@pytest.mark.parametrize("seed", range(6))
def test_each_point_is_in_one_core_and_has_its_neighbours_with_it(work, seed):
    xyz = scattered(seed)
    tree, tiling = KDTree(xyz[:, :2]), work.split(xyz, SHAPE)
    for tile, count in zip(tiling, tiling.counts, strict=True):
        assert (tile.xyz == xyz[tile.rows]).all()
        assert (np.diff(tile.rows) > 0).all()
        assert (tile.high - tile.low).max() <= 20
        assert tile.low / 4.8 == pytest.approx(np.rint(tile.low / 4.8), abs=1e-6)
        assert tile.core.sum() == count == tile.holds(xyz).sum()
        near = tree.query_ball_point(tile.xyz[tile.core, :2], 2.999)
        assert set(np.concatenate(near)) <= set(tile.rows)
    assert sorted(np.concatenate(list(tiling.map(core_rows)))) == list(range(len(xyz)))


def test_the_order_of_the_points_does_not_move_the_tiles(work):
    xyz = scattered(7)
    assert (work.split(xyz[::-1], SHAPE).boxes == Job().split(xyz, SHAPE).boxes).all()


def test_points_left_out_keep_the_others_row_numbers(work):
    xyz = scattered(1)
    middle = np.median(xyz[:, 2])
    tiling = work.split(xyz, SHAPE, keep=lambda chunk: chunk.xyz[:, 2] > middle)
    rows = np.concatenate(list(tiling.map(core_rows)))
    assert sorted(rows) == list(np.flatnonzero(xyz[:, 2] > middle))
    assert list(work.split(xyz, SHAPE, keep=lambda c: c.xyz[:, 2] > 1e9).map(core_rows)) == []


def test_a_stray_point_costs_one_tile(work):
    xyz = np.vstack([np.random.default_rng(0).uniform(0, 9, (100, 3)), (5e5, 5e6, 0)])
    assert sorted(work.split(xyz, SHAPE).counts) == [1, 100]


def test_a_diagonal_line_costs_its_length(work):
    along = np.arange(0, 2000.0)
    wide = Shape(lattice=9.6, side=60, margin=4)
    diagonal, straight = (
        np.prod(np.diff(work.split(np.outer(along, step), wide).boxes, axis=1) + 8, axis=2).sum()
        for step in ((0.7, 0.7, 0), (1, 0, 0))
    )
    assert diagonal < 1.7 * straight


def test_a_dense_station_is_halved_by_its_points(work):
    xyz = np.random.default_rng(0).normal(0, 2, (700, 3)).clip(-9, 9)
    assert work.split(xyz, SHAPE).counts == pytest.approx([350, 350], abs=50)


@pytest.mark.parametrize("seed", range(3))
def test_reach_covers_the_ground_between_points(work, seed):
    xyz = scattered(seed, 60)
    around = xyz + np.random.default_rng(seed).uniform(-3, 3, xyz.shape)
    tiling = work.split(xyz, Shape(lattice=2, side=10, margin=3, reach=3))
    assert (sum(tile.holds(around) for tile in tiling) == 1).all()


def test_progress_rises_to_one(work):
    shares = []
    list(work.split(scattered(0), SHAPE).map(core_rows, progress=lambda d, _: shares.append(d)))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_points_too_dense_to_cut_are_refused(work, monkeypatch):
    monkeypatch.setattr(job, "MAX_TILE_POINTS", 500)
    with pytest.raises(LeadlineError, match=r"has 600 points within 4\.8 m, over the limit"):
        work.split(np.ones((600, 3)), SHAPE)


def test_a_small_job_copies_nothing_and_makes_no_folder(tmp_path):
    xyz = np.random.default_rng(0).uniform(0, 9, (100, 3))
    with Job(tmp_path / "work") as work:
        [seen] = work.split(xyz, SHAPE).map(lambda tile: tile.xyz)
        assert seen is xyz
        assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("room", [1, 2000])
def test_threads_share_a_budget_of_points(monkeypatch, room):
    monkeypatch.setattr(pacing, "POINTS_AT_ONCE", room)
    running = []

    def crowd(_, tile):
        running.append(len(tile.xyz))
        time.sleep(0.002)
        seen = list(running)
        running.remove(len(tile.xyz))
        return seen

    tiling = Job(threads=8).split(scattered(0), SHAPE)
    crowds = list(tiling.visit(crowd, range(len(tiling))))
    assert len(crowds) == len(tiling) > 4
    assert all(len(each) == 1 or sum(each) <= room for each in crowds)
