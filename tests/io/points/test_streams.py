"""Files read and written in parts give what whole ones give."""

import errno
import tracemalloc
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import laspy
import numpy as np
import pytest

import leadline
from leadline import LeadlineError, PointCloud, Stream
from leadline.clouds.frames import join
from leadline.core import stream
from leadline.core.errors import needing_room
from leadline.io.points import files as points
from leadline.io.text import numbers
from leadline.tiles import Job, Shape, job

COUNT = 900


@pytest.fixture
def in_parts(monkeypatch):
    """Call it to make a small file pass for a huge one."""

    def shrink(rows=100):
        monkeypatch.setattr(stream, "CHUNK_POINTS", rows)
        monkeypatch.setattr(numbers, "PART_BYTES", 30 * rows)
        monkeypatch.setattr(points, "HELD_POINTS", 2 * rows)
        monkeypatch.setattr(job, "HELD_POINTS", 2 * rows)

    return shrink


def survey(seed=0):
    """Its last rows alone need fine steps, a wide intensity and a colour."""
    rng = np.random.default_rng(seed)
    xyz = (rng.normal(0, 20, (COUNT, 3)) + np.array([230_000, 2_500_000, -80])).round(3)
    xyz[-1] += 0.0002
    late = np.arange(COUNT) > 850
    fields = {"intensity": late * 70_000, "red": late * 9, "quality": np.where(late, 0.5, 1)}
    return PointCloud(xyz, fields=fields)


def assert_same(one, other):
    np.testing.assert_array_equal(one.xyz, other.xyz)
    assert (one.frame, one.notes, one.z_declared) == (other.frame, other.notes, other.z_declared)
    assert list(one.fields) == list(other.fields)
    for name, values in one.fields.items():
        np.testing.assert_array_equal(values, other.fields[name], strict=True)


@pytest.mark.parametrize("scratch", [False, True])
@pytest.mark.parametrize("suffix", ["las", "laz", "csv", "xyz", "ply"])
def test_reading_in_parts(tmp_path, in_parts, suffix, scratch):
    cloud, path = survey(), tmp_path / f"survey.{suffix}"
    cloud.xyz[300, 2], cloud.xyz[500, :2] = -9999, 0 if "la" not in suffix else cloud.xyz[500, :2]
    leadline.write(cloud, path)
    options = {"z_down": True, "units": "m,ft", "crs": "EPSG:32651"}
    whole = leadline.read(path, **options)
    in_parts()
    opened = leadline.open_points(path, scratch=tmp_path / "out" if scratch else None, **options)
    assert len(opened) == len(whole) < COUNT
    assert_same(opened.whole(), whole)
    assert max(map(len, opened)) <= 100
    assert (opened.extent() == [whole.xyz.min(axis=0), whole.xyz.max(axis=0)]).all()
    assert {file.name for file in tmp_path.iterdir()} == {path.name}


def test_degrees_in_parts_share_the_zone_of_most_points(tmp_path, in_parts):
    path, longitude = tmp_path / "log.csv", np.linspace(119.99, 120.03, COUNT)
    path.write_text("lon,lat,depth\n0,0,5\n" + "".join(f"{x:.7f},22.6,8\n" for x in longitude))
    whole = leadline.read(path)
    in_parts()
    assert_same(leadline.open_points(path).whole(), whole)
    assert whole.frame.crs.to_epsg() == 32651


@pytest.mark.parametrize("suffix", ["las", "laz", "csv", "pts"])
def test_converting_in_parts_writes_the_same_file(cli, tmp_path, in_parts, suffix):
    leadline.write(survey(), source := tmp_path / "survey.xyz")
    whole, parts = tmp_path / f"whole.{suffix}", tmp_path / f"parts.{suffix}"
    told = cli("convert", source, whole).code, cli("info", source, "--json").out
    in_parts()
    assert (cli("convert", source, parts).code, cli("info", source, "--json").out) == told
    assert_same(leadline.read(parts), leadline.read(whole))
    np.testing.assert_allclose(leadline.read(parts).xyz, survey().xyz, rtol=0, atol=1e-6)


def test_classes_are_added_in_order_and_laspy_reads_them(tmp_path, in_parts):
    leadline.write(survey(), tmp_path / "survey.laz")
    in_parts()
    classes = np.random.default_rng(0).choice(np.uint8([7, 40, 43]), COUNT)
    opened = leadline.open_points(tmp_path / "survey.laz")
    leadline.write(opened.with_fields(classification=classes), tmp_path / "classified.laz")
    las = laspy.read(tmp_path / "classified.laz")
    assert (las.classification == classes).all()
    alone = leadline.open_points(
        tmp_path / "classified.laz", fields=["classification"], keep_rejected=True
    ).whole()
    assert (alone.fields["classification"] == classes).all()
    np.testing.assert_allclose(las.header.maxs, survey().xyz.max(axis=0), rtol=0, atol=1e-6)


def test_joined_files_are_the_merged_clouds(tmp_path, in_parts):
    paths = [tmp_path / "a.laz", tmp_path / "b.xyz"]
    leadline.write(survey(1), paths[0])
    leadline.write(PointCloud(survey(2).xyz), paths[1])
    merged = join([stream.as_stream(leadline.read(path)) for path in paths]).whole()
    in_parts()
    assert_same(join(points.open_files(paths, scratch=tmp_path)).whole(), merged)


def test_more_files_than_may_be_open_at_once(tmp_path, in_parts):
    leadline.write(survey().select(np.arange(20)), path := tmp_path / "line.las")
    in_parts(5)
    with limited("RLIMIT_NOFILE", len(list(Path("/dev/fd").glob("*"))) + 20):
        assert len(join(points.open_files([path] * 60, scratch=tmp_path)).whole()) == 1200


def test_a_file_that_changes_between_passes_is_refused(tmp_path, in_parts):
    leadline.write(survey(), path := tmp_path / "log.xyz")
    in_parts()
    opened = leadline.open_points(path)
    leadline.write(survey().select(np.arange(500)), path)
    with pytest.raises(LeadlineError, match="has changed since it was opened"):
        opened.whole()


def test_a_sample_does_not_depend_on_the_order(in_parts):
    in_parts()
    one, other = (
        stream.as_stream(xyz).sample(300).xyz for xyz in (survey().xyz, survey().xyz[::-1])
    )
    assert (one == other[::-1]).all()
    assert len(one) == pytest.approx(300, abs=50)


@pytest.mark.parametrize("suffix", ["laz", "xyz"])
def test_memory_follows_the_parts_and_not_the_file(tmp_path, in_parts, suffix):
    def chunks():
        for step in range(60):
            yield np.random.default_rng(step).uniform(0, 10, (5000, 3)).round(3) + 10 * step, {}

    def whole_job(path, count):
        leadline.write(Stream(lambda: islice(chunks(), count), 5000 * count), path)
        with Job(tmp_path / "work", threads=1) as work:
            opened = leadline.open_points(path, scratch=tmp_path)
            return sum(work.split(opened, Shape(10, 10, 1)).map(core_count))

    in_parts(5000)
    whole_job(tmp_path / f"imports.{suffix}", 3)
    tracemalloc.start()
    assert whole_job(tmp_path / f"line.{suffix}", 60) == 300_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.5 * 24 * 300_000


def core_count(tile):
    return int(tile.core.sum())


def test_too_many_points_are_refused_from_the_header(tmp_path, monkeypatch):
    leadline.write(survey(), path := tmp_path / "survey.laz")
    data = bytearray(path.read_bytes())
    for count, read in ((400_000_000, leadline.read), (3_000_000_000, leadline.open_points)):
        data[247:255] = count.to_bytes(8, "little")
        path.write_bytes(data)
        with pytest.raises(LeadlineError, match=f"holds {count:,} points.*over the limit"):
            read(path)


def test_a_stream_too_long_to_hold_is_refused_unread():
    with pytest.raises(LeadlineError, match="over the limit of 300,000,000 for work in memory"):
        Stream(lambda: pytest.fail("it was read"), 400_000_000).whole()


@contextmanager
def limited(name, most):
    resource = pytest.importorskip("resource")
    kind = getattr(resource, name)
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def room_for(size):
    """No file may grow past this, as on a full disk."""
    return limited("RLIMIT_FSIZE", size)


@pytest.mark.parametrize("suffix", ["las", "laz", "csv", "ply", "pcd", "e57"])
def test_a_full_disk_leaves_the_earlier_file(tmp_path, suffix):
    leadline.write(survey().select(np.arange(3)), path := tmp_path / f"out.{suffix}")
    before = path.read_bytes()
    with pytest.raises(LeadlineError, match="no room left"), room_for(4000):
        leadline.write(survey(), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_a_full_disk_stops_a_job_cleanly(tmp_path, in_parts):
    leadline.write(survey(), path := tmp_path / "survey.laz")
    in_parts()
    with pytest.raises(LeadlineError, match="no room left"), room_for(4000):
        leadline.open_points(path, scratch=tmp_path)
    with (
        pytest.raises(LeadlineError, match="no room left"),
        room_for(4000),
        Job(tmp_path / "a/b") as work,
    ):
        work.split(survey(), Shape(10, 50, 1))
    assert list(tmp_path.iterdir()) == [path]


def test_other_failures_are_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(PermissionError), needing_room(tmp_path):
        raise OSError(errno.EACCES, "denied")
