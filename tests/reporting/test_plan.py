"""The report's plan, under a mouse and under fingers."""

import re

import numpy as np
import pyproj
import pytest

import leadline
from leadline.core.cloud import Frame
from leadline.io.targets import read_targets

FEET = Frame(pyproj.CRS(2263), 1200 / 3937)
ORIGIN = np.array([300_000.0, 59_000.0])
PLAN = ".map canvas"


def pixel(page, x, y):
    """Where on the screen a place lies, while the plan shows the whole 12 m square."""
    page.locator(PLAN).scroll_into_view_if_needed()
    box = page.locator(PLAN).bounding_box()
    scale = 0.94 * box["height"] / 12
    return box["x"] + box["width"] / 2 + (x - 6) * scale, box["y"] + box["height"] / 2 - (
        y - 6
    ) * scale


def drag(page, start, end):
    page.mouse.move(*pixel(page, *start))
    page.mouse.down()
    page.mouse.move(*pixel(page, *end), steps=2)
    page.mouse.up()


def touch(session, page, *frames):
    """Put fingers on the first frame's places, move them through the rest, and lift them."""
    kinds = ["touchStart", *["touchMove"] * (len(frames) - 1), "touchEnd"]
    for kind, places in zip(kinds, [*frames, []], strict=True):
        points = [
            dict(zip("xy", pixel(page, *at), strict=True), id=n) for n, at in enumerate(places)
        ]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def readout(page):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", page.inner_text(".map output"))]


def test_the_readout_the_ruler_and_fingers(report, survey):
    with report(survey([], gap=(3, 3, 1.5), origin=ORIGIN, frame=FEET), water_level=1) as page:
        page.mouse.move(*pixel(page, 10, 4))
        x, y, depth, z, cube, north, minutes, west, west_minutes = readout(page)
        assert np.multiply((x, y), FEET.metres_per_unit) - ORIGIN == pytest.approx(
            (10, 4), abs=0.06
        )
        assert (depth, z) == pytest.approx((8, -7), abs=0.05)
        assert 0.2 <= cube <= 0.5
        degrees = pyproj.Transformer.from_crs(2263, 4326).transform(x, y)
        assert (north + minutes / 60, -west - west_minutes / 60) == pytest.approx(degrees, abs=2e-7)

        page.click("button[data-tool=ruler]")
        drag(page, (0, -0.1), (3, 3.9))
        assert readout(page)[:2] == pytest.approx((5, 37), rel=0.02)
        assert "no soundings" in page.inner_text(".map output")

        page.click("button[data-tool=select]")
        session = page.context.new_cdp_session(page)
        touch(session, page, [(5, 6), (7, 6)], [(4.5, 6), (7.5, 6)], [(4, 6), (8, 6)])
        touch(session, page, [(6, 6)], [(6, 7)], [(6, 8)])
        touch(session, page, [(10, 6)])
        assert np.multiply(readout(page)[:2], FEET.metres_per_unit) - ORIGIN == pytest.approx(
            (8, 5), abs=0.1
        )


def test_adding_moving_and_resizing_outlast_reruns(report, save, survey, tmp_path):
    found = survey([(2, 2), (8, 5)], missed=[1], origin=ORIGIN, frame=FEET)

    def rerun():
        return leadline.deliver(found, tmp_path, review=save(page), report=False).targets

    with report(found) as page:
        drag(page, (2, 2), (2.5, 2))  # Without the tool, this only pans.
        page.click("text=Fit")
        page.click("button[data-tool=add]")
        page.mouse.click(*pixel(page, 8, 5))
        assert read_targets(save(page))[1].z_top == pytest.approx(-6.95, abs=0.04)
        first, added = rerun()
        assert (first.x - ORIGIN[0], added.id) == (2, "T002")
        assert added.z_top == pytest.approx(-6.95, abs=0.04)

        drag(page, (8, 5), (5, 8))
        drag(page, (5, 8.5), (5, 10.5))
        drag(page, (5.5, 9), (6, 9))
        drag(page, (2, 2), (2, 4))
        first, added = rerun()
        assert first.y - ORIGIN[1] == pytest.approx(4, abs=0.06)
        box = (added.x - ORIGIN[0], added.y - ORIGIN[1], added.length, added.width)
        assert box == pytest.approx((5.25, 9, 3, 1.5), abs=0.1)
        assert added.z_top == pytest.approx(-7.38, abs=0.03)

        page.keyboard.type("zzzzz")
        first, added = rerun()
        assert (first.y - ORIGIN[1], added.review) == (2, "rejected")


def test_each_id_lies_by_its_own_ring(report, survey):
    tires = [(5 + 0.95 * (n % 4), 5 + 0.95 * (n // 4)) for n in range(8)]
    leaders = """() => new Promise(done => {
      const [pen, {lineTo}] = [CanvasRenderingContext2D.prototype, Path2D.prototype];
      const [names, corners] = [{}, []];
      Path2D.prototype.lineTo = function (...at) { corners.push(at); lineTo.apply(this, at); };
      pen.fillText = (name, ...at) => names[name] = [...corners.slice(-2), at];
      document.querySelector("[data-zoom='0']").click();
      requestAnimationFrame(() => done(names));
    })"""
    with report(survey(tires)) as page:
        names = page.evaluate(leaders)
        centres = np.array([pixel(page, *at) for at in tires])
        centres -= [page.locator(PLAN).bounding_box()[axis] for axis in "xy"]
    for number in range(len(tires)):
        start, end, name = np.array(names[f"T00{number + 1}"])
        assert np.hypot(*(centres - start).T).argmin() == number
        assert np.hypot(*(name - end)) < 25 < np.hypot(*(centres - name).T).min()


def test_a_resurvey_tells_the_four_changes_apart(report, survey, tmp_path_factory):
    first = tmp_path_factory.mktemp("first")
    leadline.deliver(survey([(2, 2), (5, 3), (8, 8), (3, 9)]), first, report=False)
    after = survey([(2, 2), (10, 3)], gap=(8, 8, 1), seed=1)
    colours = """(canvas, [x, y]) => {
      const box = canvas.getBoundingClientRect();
      const corner = [2 * (x - box.x) - 50, 2 * (y - box.y) - 50];
      const {data} = canvas.getContext("2d").getImageData(...corner, 100, 100);
      return [...new Set(new Uint32Array(data.buffer))];
    }"""
    with report(after, earlier=first / "targets.csv") as page:
        counts = [text.split()[0] for text in page.locator("#changes .tile").all_inner_texts()]
        assert counts == ["1", "1", "2", "1"]
        rings = {"new": (10, 3), "remaining": (2, 2), "removed": (5, 3), "not-seen": (8, 8)}
        for change, place in rings.items():
            key = page.eval_on_selector(f".legend .{change}", "key => getComputedStyle(key).color")
            word = int.from_bytes([*map(int, re.findall(r"\d+", key)), 255], "little")
            assert word in page.eval_on_selector(PLAN, colours, pixel(page, *place))
