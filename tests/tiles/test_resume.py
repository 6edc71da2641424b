import pickle
import shutil
from functools import partial

import numpy as np
import pytest

from leadline.tiles import Job, Shape, job

SHAPE = Shape(lattice=5, side=25, margin=2)
XYZ = np.random.default_rng(0).uniform(0, 100, (3000, 3))


@pytest.fixture
def work(tmp_path, monkeypatch):
    """The folder of a job that was stopped with every tile finished."""
    monkeypatch.setattr(job, "HELD_POINTS", 0)
    with pytest.raises(KeyboardInterrupt), Job(tmp_path / "work") as stopped:
        list(stopped.split(XYZ, SHAPE).map(HEIGHT))
        raise KeyboardInterrupt
    return tmp_path / "work"


def column(axis, tile):
    return tile.xyz[:, axis].sum()


HEIGHT = partial(column, 2)


def resumed(folder, xyz=XYZ, function=HEIGHT, key=None):
    """How many tiles a job in the folder reuses. Its results must be right."""
    with Job(folder) as again:
        results = list(again.split(xyz, SHAPE).map(function, key=key))
    assert results == list(Job().split(xyz, SHAPE).map(function))
    return again.resumed


def tiles_in(folder):
    return sorted(folder.iterdir())


def test_finished_tiles_are_reused_and_then_removed(work):
    assert len(tiles_in(work)) == 16
    assert resumed(work) == 16
    assert not work.exists()


def test_only_the_tile_whose_points_changed_is_done_again(work):
    xyz = XYZ.copy()
    xyz[np.argmin(np.hypot(*(XYZ[:, :2] - 12).T)), 2] += 0.001
    assert resumed(work, xyz) == 15


@pytest.mark.parametrize("change", [{"function": partial(column, 0)}, {"key": "other model"}])
def test_other_settings_reuse_nothing(work, change):
    assert resumed(work, **change) == 0


def test_another_version_reuses_nothing(work, monkeypatch):
    monkeypatch.setattr("leadline.tiles.workfolder.build", lambda: "another")
    assert resumed(work) == 0


def test_a_copied_folder_resumes_too(work, tmp_path):
    assert resumed(shutil.copytree(work, tmp_path / "copy")) == 16


def as_set(tile):
    return set(tile.rows.tolist())


def test_results_that_are_not_plain_data_are_given_but_not_kept(work):
    assert resumed(work, function=as_set) == 0
    assert not work.exists()


def test_damaged_swapped_and_replaced_tiles_are_done_again(work):
    cut, emptied, one, other, replaced, *_ = tiles_in(work)
    cut.write_bytes(cut.read_bytes()[:-3])
    emptied.write_bytes(b"")
    shutil.copy(one, other)
    replaced.write_bytes(pickle.dumps(0.0))
    assert resumed(work) == 12


def test_the_users_files_in_the_folder_stay(work):
    (work / "notes.txt").write_text("mine")
    resumed(work)
    assert [path.name for path in work.iterdir()] == ["notes.txt"]
