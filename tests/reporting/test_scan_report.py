import hashlib
import re
from types import SimpleNamespace

import pytest

import leadline
from leadline import Planner
from leadline.core.ping import Reach
from leadline.reporting.scan import _verdict, write_scan_report
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import load_bed


def test_the_report_says_what_is_missing_on_any_screen_and_on_paper(tmp_path, check_report):
    bed = load_bed("wave")
    rig = SimulatedRig(bed, beam_deg=15)
    planner = Planner(bed.radius, 15, reach=Reach(tilt_max_deg=25), tolerance=1e-5)
    for _ in range(20):
        planner.tell_many([rig.ping(*planner.ask())])
    write_scan_report(tmp_path / "report.html", planner, source="<b>pier</b>", truth=bed.height)
    text = check_report(tmp_path / "report.html")
    assert text.startswith("Scan of <b>pier</b> Simulated")
    for words in ("True RMS error", "0.010 mm is not met", "out of reach", "The beam covers"):
        assert words in text


def test_a_scans_report_names_its_log(tmp_path):
    leadline.scan(SimulatedRig(load_bed("flat")), tmp_path, pings=8)
    log, page = tmp_path / "pings.csv", (tmp_path / "report.html").read_text(encoding="utf-8")
    day = re.search(r"\d{4}-\d\d-\d\d", log.read_text(encoding="utf-8-sig"))[0]
    for fact in (
        f"{log} (simulated)",
        f"Date: {day}",
        hashlib.sha256(log.read_bytes()).hexdigest(),
    ):
        assert fact in page


def test_one_echo_is_enough_for_a_report(tmp_path):
    planner = Planner(0.4)
    planner.tell(0, 0, 0.5)
    write_scan_report(tmp_path / "report.html", planner, source="rig.toml")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "too few echoes" in page and "True RMS error" not in page


@pytest.mark.parametrize(
    ("state", "level", "words"),
    [
        ({"pings": range(40)}, "caution", "2.0 mm is not met yet: 40 pings could step over"),
        ({"estimated_error": 0.0015}, "caution", "must fall to 1.2 mm"),
        ({"estimated_error": 0.003}, "caution", "3.0 mm, so the tolerance of 2.0 mm is not met"),
        ({}, "caution", "still changing the map"),
        ({"done": True}, "caution", "adaptive strategy"),
        ({"tolerance_met": True}, "clear", "0.60 mm, which meets the tolerance"),
        ({"tolerance_met": True, "unseen": 0.3}, "caution", "30% of the disc was not seen"),
        ({"tolerance": None}, "clear", "0.60 mm. Use surface.tif"),
    ],
)
def test_the_verdict_gives_its_reason(state, level, words):
    usual = {"estimated_error": 0.0006, "tolerance": 0.002, "pings": range(100), "unseen": 0}
    planner = SimpleNamespace(
        **usual | {"tolerance_met": False, "done": False, "least_pings": 70} | state
    )
    verdict = _verdict(planner)
    assert verdict.level == level and words in f"{verdict.finding} {verdict.action}"
