"""Against a real scheduler and workers, on loopback."""

import socket
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from leadline import LeadlineError
from leadline.tiles import Job, Shape, cluster

HERE = Path(__file__).parent
SHAPE = Shape(lattice=5, side=25, margin=2)
XYZ = np.random.default_rng(0).uniform(0, 100, (3000, 3))


@pytest.fixture
def functions(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    return import_module("tile_functions")


def run(job, function):
    with job:
        return list(job.split(XYZ, SHAPE).map(function))


def test_a_cluster_survives_what_it_can_and_words_the_rest(
    start_cluster, functions, tmp_path, monkeypatch
):
    work, flag, expected = tmp_path / "work", tmp_path / "flag", run(Job(), functions.summary)
    with start_cluster(2, HERE) as dask:
        with pytest.raises(LeadlineError, match="tile: is no good"):
            run(Job(work, dask.address), functions.refusing)

        assert run(Job(work, dask.address), partial(functions.dying_once, flag)) == expected
        assert sorted(worker.poll() or 0 for worker in dask.workers) == [0, 9]
        assert not work.exists()

        monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.3)
        with pytest.raises(LeadlineError, match="has no workers"), Job(work, dask.address) as job:
            for done, _ in enumerate(job.split(XYZ, SHAPE).map(functions.summary), 1):
                for worker in dask.workers * (done == 5):
                    worker.kill()

        monkeypatch.setattr(cluster, "WORKER_SECONDS", 60)
        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
        job = Job(work, dask.address)
        dask.scheduler.kill()
        with pytest.raises(LeadlineError, match="the scheduler has gone"):
            run(job, functions.summary)

    monkeypatch.setattr("leadline.tiles.job.HELD_POINTS", 0)
    assert run(alone := Job(work), functions.summary) == expected
    assert 5 <= alone.resumed < 16


def test_a_worker_with_another_version_is_refused(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "build", lambda: "another")
    with pytest.raises(LeadlineError, match="a worker runs another version"):
        run(Job(tmp_path, scheduler), repr)


def test_a_worker_that_lacks_the_code_is_named_as_the_cause(scheduler, functions, tmp_path):
    with pytest.raises(LeadlineError, match="cannot load Leadline's tasks"):
        run(Job(tmp_path, scheduler), functions.summary)


def test_a_worker_that_cannot_see_the_folder_says_so(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "touch", lambda *_: None)
    with pytest.raises(LeadlineError, match="a worker cannot see this folder"):
        run(Job(tmp_path, scheduler), repr)


def test_an_address_with_no_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(LeadlineError, match="`scheduler=`: cannot connect"):
            Job(tmp_path, f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
