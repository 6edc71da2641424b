import csv
import io
import re

import numpy as np
import pytest

from leadline import LeadlineError
from leadline.core.ping import Ping, Reading
from leadline.io.pinglogs.reading import ScanSettings, is_ping_log, read_echoes, read_log
from leadline.io.pinglogs.site import Site
from leadline.io.pinglogs.writing import open_log

SETTINGS = ScanSettings(
    "s500 on maestro", 0.4, 5, site=Site(500_000.25, 5_572_094.155, -1.5, 0, "EPSG:32630")
)
PINGS = [
    Ping(0, 30, 2, 0.25, (0, 0, -0.05), Reading(0, 30, 2)),
    Ping(-120.5, 12.25, None, 0.5, (0.00001, 0, 0), Reading(59.5, -12.25, None)),
    Ping(90, 45.125, 1.234, 0.5, (0, 0, 0), Reading(90, 45.125, 1.234)),
]
# As the first release writes it. This text must stay readable in every later one.
FIRST_FORMAT = """\
ping,pan_deg,tilt_deg,range_m,seconds,time_utc,origin_x_m,origin_y_m,origin_z_m,asked_pan_deg,\
asked_tilt_deg,error_before_m,pan_servo_deg,tilt_servo_deg,raw_range_m,sound_speed_m_s,source,\
radius_m,beam_deg,strategy,seed,total_pings,tolerance_m,head_x,head_y,head_z_m,heading_deg,crs,\
format
1,0,30,2,0.25,2027-01-01T00:00:00.000Z,0,0,-0.05,0,30,,0,30,2,,s500 on maestro,0.4,5,adaptive,0,,,\
500000.25,5572094.155,-1.5,0,EPSG:32630,leadline-pings-1
"""


@pytest.fixture
def log(tmp_path):
    with open_log(path := tmp_path / "pings.csv") as writer:
        for ping in PINGS:
            writer.append(ping, (0, 0), SETTINGS)
    return path


def resave(text, cell=str, order=list, **dialect):
    header, *rows = csv.reader(text.splitlines())
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows([header, *order([list(map(cell, r)) for r in rows])])
    return saved.getvalue()


def decimal_comma(cell):
    return cell.replace(".", ",")


SAVINGS = {
    "as written": str,
    "quoted, with a byte order mark": lambda t: "\ufeff" + resave(t, quoting=csv.QUOTE_ALL),
    "semicolons": lambda t: resave(t, decimal_comma, delimiter=";"),
    "quoted decimal commas": lambda t: resave(t, decimal_comma),
    "tabs, sorted backwards": lambda t: resave(t, order=reversed, delimiter="\t"),
    "thousands": lambda t: resave(t, lambda c: c.replace("5572094", "5,572,094")),
    "exponents and dates": lambda t: re.sub(r"\d{4}-.*?Z", "1/2/27 9:00", t).replace(
        "0.00001", "1E-05"
    ),
    "title and empty rows": lambda t: "Pier 4,,\n\n" + t.replace("\n", ",\n,,,\n"),
    "capitals, no last line end": lambda t: t.upper().rstrip(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_log_reads_the_same_however_it_was_saved(saving, log):
    log.write_text(SAVINGS[saving](log.read_text()), "utf-8", newline="")
    assert is_ping_log(log)
    assert read_log(log).pings == PINGS
    assert read_log(log).settings.site == SETTINGS.site


def test_the_first_format_is_read_and_placed_on_its_site(tmp_path):
    (path := tmp_path / "old.txt").write_text(FIRST_FORMAT)
    cloud = read_echoes(path)
    assert read_log(path).settings == SETTINGS
    assert cloud.frame.crs.to_epsg() == 32630
    np.testing.assert_allclose(cloud.xyz, [[500_000.25, 5_572_095.155, -1.55 - 3**0.5]], 0, 1e-6)


def test_a_log_cut_at_any_byte_keeps_its_whole_rows_and_can_be_continued(log):
    whole = log.read_bytes()
    for size in range(0, len(whole), 3):
        log.write_bytes(whole[:size] + b"\0" * (size % 2 * 40))
        rows = whole[:size].count(b"leadline-pings-1")
        assert read_log(log).pings == PINGS[:rows]
        if size % 45 == 0:
            with open_log(log, resume=True) as writer:
                writer.append(PINGS[0], (0, 0), SETTINGS)
            assert read_log(log).pings == [*PINGS[:rows], PINGS[0]]
            assert not read_log(log).torn


def test_continuing_a_spreadsheets_copy_keeps_that_copy(log):
    log.write_text(saved := SAVINGS["semicolons"](log.read_text()), newline="")
    with open_log(log, resume=True) as writer:
        writer.append(PINGS[0], (0, 0), SETTINGS)
    assert read_log(log).pings == [*PINGS, PINGS[0]]
    assert log.with_name("pings.before-resume-1.csv").read_bytes() == saved.encode()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,0,30,2,", "1,0,abc,2,", "line 2: tilt_deg 'abc' is not a number"),
        ("1,0,30,2,", "1,0,30,-2,", "line 2: range_m '-2' is not positive"),
        ("1,0,30,2,", "1,0,2,", "line 2: format '' should be"),
        ("\n3,", "\n1,", "has ping 1 twice"),
        ("pings-1", "pings-3", "upgrade Leadline"),
        ("origin_z_m", "z", "lacks the column origin_z_m"),
        ("500000.25", "500001", "position changes at ping 2"),
        ("ping,", "x,", "no ping log's header"),
    ],
)
def test_a_damaged_log_names_the_cause(old, new, message, log):
    log.write_text(log.read_text().replace(old, new, 1))
    with pytest.raises(LeadlineError, match=message):
        read_log(log)


def test_other_files_are_not_ping_logs(tmp_path):
    (path := tmp_path / "pings.csv").write_bytes(b"ping,x,y,z\n1,2,3,4\n\xff\xfe")
    assert not is_ping_log(path)
