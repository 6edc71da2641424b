from datetime import UTC, datetime

import numpy as np
import pytest

import leadline
from leadline.io.points.tides import read_tide_table

START = datetime(2026, 3, 9, 10, tzinfo=UTC).timestamp()  # a Monday
SECONDS = np.linspace(0, 7200, 25)
MEASURED = 8 + 3 - SECONDS / 3600  # a bed at 8 m, under a tide that falls from 3 m by 1 m an hour
TABLE = "time,height\n2026-03-09T10:00Z,3\n2026-03-09T11:00Z,2\n2026-03-09T12:00Z,1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tide.csv").write_text(TABLE)
    return tmp_path


def write_log(folder, times):
    rows = [f"{n},{n % 5},{MEASURED[n]:.4f},{time}" for n, time in enumerate(times)]
    (folder / "log.csv").write_text("\n".join(["x,y,depth,time", *rows]) + "\n")
    return "log.csv"


def write_las(name, times):
    xyz = np.c_[np.arange(25), np.arange(25) % 5, -MEASURED]
    leadline.write(leadline.PointCloud(xyz, fields={"gps_time": times}), name)
    return name


@pytest.mark.parametrize(
    "spelt",
    [
        lambda t: t,
        lambda t: round(t * 1000),
        lambda t: datetime.fromtimestamp(t, UTC).isoformat(),
        lambda t: datetime.fromtimestamp(t + 8 * 3600, UTC).isoformat().replace("+00", "+08"),
        lambda t: datetime.fromtimestamp(t, UTC).time(),
    ],
)
def test_the_tide_comes_off_and_the_draft_goes_on(folder, spelt):
    cloud = leadline.read(
        write_log(folder, map(spelt, START + SECONDS)), tide="tide.csv", draft=0.5
    )
    assert cloud.xyz[:, 2] == pytest.approx(-8.5, abs=1e-3)


@pytest.mark.parametrize("first", [START - 315_964_800 + 18 - 1e9, 86_400 + 36_000 + 18])
def test_gps_time_is_read_with_its_leap_seconds(first):
    points = leadline.open_points(write_las("a.laz", first + SECONDS), tide="tide.csv", fields=())
    assert points.whole().xyz[:, 2] == pytest.approx(-8, abs=2e-3)  # 18 s would be 5 mm
    assert not points.whole().fields


def test_week_time_needs_a_date_if_the_table_spans_weeks(folder):
    times = START + 3600 * np.arange(-200, 3)
    rows = [f"{time:.0f},{min(5, 3 - (time - START) / 3600)}" for time in times]
    (folder / "long.csv").write_text("\n".join(["time,height", *rows]))
    with pytest.raises(leadline.LeadlineError, match="on 2 dates"):
        leadline.read(write_las("a.laz", 122_418 + SECONDS), tide="long.csv")
    cloud = leadline.read(write_las("2026-03-09.laz", 122_418 + SECONDS), tide="long.csv")
    assert cloud.xyz[:, 2] == pytest.approx(-8, abs=2e-3)


@pytest.mark.parametrize(
    "text",
    [
        "Date;Time (GMT);Verified (ft)\n2026/03/09;10:00;9,8425\n2026/03/09;11:00;6,5617\n",
        "Date Time, Water Level, Sigma\n2026-03-09 11:00,2,0.1\n2026-03-09 10:00,3,0.1\n",
        "Local time,tide_cm\n2026-03-09T18:00+08:00,300\n2026-03-09T19:00+08:00,200\n",
    ],
)
def test_tables_as_agencies_publish_them(folder, text):
    (folder / "tide.csv").write_text(text)
    assert read_tide_table("tide.csv").at(np.array([START + 1800])) == pytest.approx(2.5, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("11:00Z,2", "11:00Z,") + "2026-03-09T13:00Z,0\n", "gap from 2026-03-09T10"),
        (TABLE.replace("11:00Z,2", "11:00Z,-99") + "2026-03-09T13:00Z,0\n", "has a gap"),
        ("time,height\n2026-03-09T09:00Z,4\n2026-03-09T15:10Z,0.5\n", "has a gap"),
        (TABLE.replace("12:00", "11:50"), "leaves out the soundings of 2026-03-09T11:55"),
        (TABLE.replace("Z", "").replace("time", "Time (LST)"), "not to be UTC"),
        (TABLE.replace("2026-03-09T11", "09/03/2026 11"), "line 3"),
        (TABLE + "2026-03-09T12:00Z,1.5\n", "two heights"),
        ("time,wind\n2026-03-09T10:00Z,3\n", "no column named 'height'"),
    ],
)
def test_a_table_that_cannot_give_the_tide_is_refused(folder, text, message):
    (folder / "tide.csv").write_text(text)
    with pytest.raises(leadline.LeadlineError, match=message):
        leadline.read(write_log(folder, START + SECONDS), tide="tide.csv")


def test_soundings_without_dated_times_are_refused(folder):
    with pytest.raises(leadline.LeadlineError, match="have no date"):
        leadline.read(write_log(folder, SECONDS), tide="tide.csv")
    with pytest.raises(leadline.LeadlineError, match="has no times"):
        leadline.read(write_las("a.laz", 0 * SECONDS), tide="tide.csv")


def test_commands_reduce_too(cli):
    write_las("a.laz", 122_418 + SECONDS)
    assert cli("convert", "a.laz", "b.laz", "--tide", "tide.csv").code == 0
    assert leadline.read("b.laz").xyz[:, 2] == pytest.approx(-8, abs=2e-3)
