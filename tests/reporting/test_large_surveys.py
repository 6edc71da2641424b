"""Surveys that go through many tiles, on small files with lowered thresholds."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import rasterio

import leadline
from leadline.clouds import classification
from leadline.detection.coverage import Visibility
from leadline.workflows._detect import WORK, deliver, detect

ORIGIN = np.array([222_393.6, 2_501_596.8, -8])  # on the lattice, so that tires lie on edges
TIRES = np.array([(9.6, 3.0), (9.5, 9.7), (14.0, 9.6), (19.3, 5.0), (3.0, 11.0)])
OPTIONS = {"crs": 32651, "points": True}


def soundings(tires, size=(24, 13), seed=0):
    rng = np.random.default_rng(seed)
    xy = rng.uniform(0, size, (400 * np.prod(size), 2))
    z = rng.normal(0, 0.008, len(xy))
    for centre in tires:
        off_crown = (np.hypot(*(xy - centre).T) - 0.38) / 0.13
        z += (abs(off_crown) < 1) * (0.16 + 0.12 * np.sqrt(np.clip(1 - off_crown**2, 0, 1)))
    return (np.column_stack([xy, z]) + ORIGIN).round(3)


def save(path, xyz):
    leadline.write(leadline.PointCloud(xyz), path)
    return path


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.fixture(scope="module", autouse=True)
def small_tiles():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classification, "SHAPE", replace(classification.SHAPE, side=9.6))
        yield


@pytest.fixture
def on_disk(monkeypatch):
    monkeypatch.setattr("leadline.tiles.job.HELD_POINTS", 0)
    monkeypatch.setattr("leadline.io.points.files.HELD_POINTS", 0)
    monkeypatch.setattr("leadline.core.stream.CHUNK_POINTS", 30_000)


@pytest.fixture(scope="module")
def harbour(small_tiles, tmp_path_factory):
    """A survey's file, and its deliverables when it is held in memory."""
    folder = tmp_path_factory.mktemp("harbour")
    path = save(folder / "harbour.laz", soundings(TIRES))
    detect([path], folder / "held", **OPTIONS)
    return path, folder / "held"


def test_objects_on_edges_are_listed_once_and_the_coverage_has_no_seams(harbour, sheet):
    rows = sheet.read(harbour[1]).values()
    places = np.array(sorted((float(row["x"]), float(row["y"])) for row in rows)) - ORIGIN[:2]
    assert places == pytest.approx(np.array(sorted(TIRES.tolist())), abs=0.05)
    with rasterio.open(harbour[1] / "coverage.tif") as file:
        assert file.bounds == pytest.approx(
            np.tile(ORIGIN[:2], 2) + np.array([0, 0, 24, 13]), abs=0.06
        )
        assert (file.read(1)[3:-3, 3:-3] == Visibility.SEARCHED).mean() > 0.999


def test_the_plan_has_no_seams(harbour, open_report):
    least_blue = """canvas => {
      const [x, y] = [canvas.width / 2 - 700, canvas.height / 2 + 500];
      const rgba = canvas.getContext("2d").getImageData(x, y, 1400, 1).data;
      return Math.min(...Array.from({length: 1400}, (_, i) => rgba[4 * i + 2] - rgba[4 * i]));
    }"""
    with open_report(harbour[1] / "report.html") as page:
        page.wait_for_selector("[data-ready]")
        assert page.eval_on_selector(".map canvas", least_blue) > 30


def test_order_and_format_leave_no_trace(harbour, on_disk, sheet, tmp_path):
    path = save(tmp_path / "shuffled.xyz", np.random.default_rng(1).permutation(soundings(TIRES)))
    detect([path], tmp_path, crs=32651, report=False)
    for name in ("targets.dxf", "targets.gpx", "coverage.tif"):
        assert (tmp_path / name).read_bytes() == (harbour[1] / name).read_bytes()


def test_a_cluster_that_loses_a_worker_gives_the_same_files(harbour, start_cluster, tmp_path):
    with start_cluster(2) as dask:

        def kill(done, step):
            if step == "finding objects" and done > 0.3:
                dask.workers[0].kill()

        detect([harbour[0]], tmp_path, scheduler=dask.address, progress=kill, **OPTIONS)
        assert dask.workers[0].poll() == -9
    assert contents(tmp_path) == contents(harbour[1])
    assert not (tmp_path / WORK).exists()


def test_an_interrupted_run_resumes_and_a_full_disk_loses_nothing(harbour, on_disk, tmp_path):
    resource = pytest.importorskip("resource")
    deliver(leadline.examine(soundings([], (4, 4))), tmp_path, report=False)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    shares = []

    def interrupt(done, step):
        if step == "finding objects" and done > 0.5:
            raise KeyboardInterrupt

    def fill_disk(done, step):
        if step == "writing":
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))

    with pytest.raises(KeyboardInterrupt):
        detect([harbour[0]], tmp_path, progress=interrupt, **OPTIONS)
    try:
        with pytest.raises(leadline.LeadlineError, match="no room left"):
            detect([harbour[0]], tmp_path, progress=fill_disk, **OPTIONS)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before

    last = detect([harbour[0]], tmp_path, progress=lambda d, _: shares.append(d), **OPTIONS)
    assert any(note.startswith("Resumed from 6 tiles") for note in last.notes)
    assert contents(tmp_path) == contents(harbour[1])
    assert shares == sorted(shares)


def test_a_resurvey_looks_across_the_edges_of_tiles(harbour, on_disk, tmp_path):
    after = save(tmp_path / "after.laz", soundings(TIRES[2:], (17, 13), seed=1))
    options = {"earlier": harbour[1] / "targets.csv", "crs": 32651}
    targets = detect([after], tmp_path / "out", report=False, **options).targets
    statuses = {round(t.x - ORIGIN[0] + t.y - ORIGIN[1]): t.resurvey for t in targets}
    assert sorted(t.resurvey for t in targets) == ["not seen", *["remaining"] * 2, *["removed"] * 2]
    assert statuses[13] == statuses[19] == "removed"


def test_a_diagonal_line_and_a_stray_cost_what_their_points_do(survey, tmp_path):
    """One band of coverage over this line's bounding box would take 1 GB."""
    one, steps = survey([]), np.arange(60)
    xyz = np.vstack([one.cloud.xyz[:3000] * (0.25, 0.25, 1) + (14 * n, 14 * n, 0) for n in steps])
    xyz[0] = (-4e5, 5e6, 0)
    arrays = (np.full(len(xyz), v) for v in (one.classes[0], -1, 0.0))
    findings = one.of(leadline.PointCloud(xyz), one.targets, *arrays)
    tracemalloc.start()
    files = deliver(findings, tmp_path).files
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6
    assert sum(file.stat().st_size for file in files) < 3e6
    with rasterio.open(tmp_path / "coverage.tif") as file:
        assert file.res == (0.05, 0.05)
        assert [value[0] for value in file.sample([(701, 701), (701, 101)])] == [2, 0]
