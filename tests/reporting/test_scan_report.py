from leadline import Planner
from leadline.core.ping import Reach
from leadline.reporting.scan import write_scan_report
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import load_bed


def test_the_report_draws_offline_and_says_what_is_missing(tmp_path, open_report):
    bed = load_bed("wave")
    rig = SimulatedRig(bed, beam_deg=15)
    planner = Planner(bed.radius, 15, reach=Reach(tilt_max_deg=25), tolerance=1e-5)
    for _ in range(20):
        planner.tell_many([rig.ping(*planner.ask())])
    write_scan_report(tmp_path / "report.html", planner, source="<b>pier</b>", truth=bed.height)
    with open_report(tmp_path / "report.html") as page:
        page.wait_for_selector("#surface-3d canvas")
        assert page.inner_text("h1") == "Scan of <b>pier</b>"
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 2
        text = page.inner_text("body")
    for words in ("Simulated", "True RMS error", "not met", "out of reach", "The beam covers"):
        assert words in text


def test_one_echo_is_enough_for_a_report(tmp_path):
    planner = Planner(0.4)
    planner.tell(0, 0, 0.5)
    write_scan_report(tmp_path / "report.html", planner, source="rig.toml")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "not yet known" in page and "True RMS error" not in page
