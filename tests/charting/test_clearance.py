from dataclasses import replace

import numpy as np
import pytest
import shapely

import leadline
from leadline.charting import make_chart
from leadline.core.grid import Grid
from leadline.io.rasters.geotiff import write_geotiff
from leadline.reporting.chart.wording import verdict

BERTH = [(3, 3), (27, 3), (27, 17), (3, 17)]


def survey(bed, seed=0, density=25, noise=0.015):
    rng = np.random.default_rng(seed)
    xy = rng.uniform((0, 0), (30, 20), (600 * density, 2))
    return np.c_[xy, bed(*xy.T) + rng.normal(0, noise, len(xy))]


def flat(x, y):
    return np.full(len(x), -10.5)


def block(x, y, at, side):
    return (abs(x - at[0]) < side / 2) & (abs(y - at[1]) < side / 2)


def assert_volume(estimate, truth):
    assert estimate.value == pytest.approx(truth, rel=0.02)
    assert estimate.holds(truth)


@pytest.mark.parametrize("slope", [0.25, 0.6])
def test_a_cone_has_its_analytic_volume(slope):
    cone = survey(lambda x, y: np.maximum(-10.5, -8.5 - slope * np.hypot(x - 15, y - 10)))
    found = make_chart(cone, design_depth=10, boundary=BERTH, overdepth=0.2).clearance
    above, with_overdepth = (np.pi * h**3 / slope**2 / 3 for h in (1.5, 1.7))
    assert_volume(found.above_design, above)
    assert_volume(found.overdepth, with_overdepth - above)
    (spot,) = found.high_spots
    assert spot.xyz == tuple(cone[cone[:, 2].argmax()])
    assert (spot.volume, spot.area) == pytest.approx((above, 3 * above / 1.5), rel=0.05)


def test_a_wedge_is_cut_off_at_the_boundary():
    wedge = survey(lambda x, y: -10 + (x - 15) / 12)
    found = make_chart(wedge, design_depth=10, boundary=np.add(BERTH, (0, 0.07))).clearance
    assert_volume(found.above_design, 12 * 1 / 2 * 14)
    assert found.high_spots[0].x <= 27 and found.area == pytest.approx(24 * 14, rel=0.002)


def test_a_channel_includes_its_side_slopes():
    toe = shapely.box(8, 7, 22, 13)
    bed = survey(lambda x, y: np.full(len(x), -8.5))
    found = make_chart(bed, design_depth=10, boundary=toe, side_slope=3).clearance
    assert_volume(found.above_design, 14 * 6 * 1.5 + 40 * 4.5 * 1.5 / 2 + np.pi * 4.5**2 * 1.5 / 3)
    assert found.unsurveyed == 0
    assert make_chart(bed, design_depth=10, boundary=toe, side_slope=6).clearance.unsurveyed > 0


@pytest.mark.parametrize("sign", [1, -1])
def test_a_design_grid_holds_depths_or_elevations(tmp_path, sign):
    grid = Grid(5, 5, 0.5, 20, 40)
    depth = 10.5 + (grid.centres()[:, 0] - 15) / 10
    write_geotiff(tmp_path / "design.tif", grid, {"": sign * depth}, leadline.Frame())
    found = make_chart(survey(flat), design=tmp_path / "design.tif").clearance
    assert_volume(found.above_design, 10 * 1 / 2 * 10)
    assert found.area == pytest.approx(200, rel=0.002)


def test_every_hazard_above_the_design_is_one_high_spot():
    hazards = {(7, 7): (4, -9), (14, 13): (1, -9.6), (18, 6): (0.6, -9.9), (23, 12): (2, -10.2)}

    def bed(x, y):
        return np.select(
            [block(x, y, at, s) for at, (s, _) in hazards.items()],
            [z for _, z in hazards.values()],
            -10.5,
        )

    found = make_chart(survey(bed), design_depth=10, boundary=BERTH).clearance
    assert found.verdict == "not clear"
    assert [spot.z for spot in found.high_spots] == pytest.approx([-9, -9.6, -9.9], abs=0.05)


def test_an_object_on_a_shoal_is_listed_beside_the_shoal():
    bed = survey(lambda x, y: -10 + (x - 5) / 15 + 0.6 * block(x, y, (10, 10), 1.2))
    spots = make_chart(bed, design_depth=10, boundary=BERTH).high_spots
    assert [(spot.kind, round(spot.x)) for spot in spots] == [("bed", 27), ("object", 11)]


@pytest.mark.parametrize(
    ("boundary", "density"), [(BERTH, 6), (BERTH, 40), (None, 6), (shapely.box(0, 0, 30, 20), 40)]
)
def test_a_berth_is_clear_only_if_all_of_it_was_sounded(boundary, density):
    bed = survey(flat, density=density)
    assert make_chart(bed, design_depth=10, boundary=boundary).clearance.verdict == "clear"
    holed = make_chart(bed[~block(*bed.T[:2], (12, 9), 3)], design_depth=10, boundary=boundary)
    assert holed.clearance.verdict == "not shown"
    assert holed.clearance.unsurveyed == pytest.approx(9, rel=0.5)


def test_a_boundary_beyond_the_survey_is_unsurveyed_there():
    found = make_chart(survey(flat), design_depth=10, boundary=shapely.box(5, 5, 60, 15)).clearance
    assert (found.verdict, found.unsurveyed) == ("not shown", pytest.approx(300, rel=0.02))


@pytest.mark.parametrize("options", [{}, {"max_gap": 50}, {"cell": 6}, {"boundary": BERTH}])
@pytest.mark.parametrize("lines", [[10], [0, 5, 10, 15, 20]])
def test_single_beam_lines_never_show_clearance(lines, options):
    xyz = [(x, y, -10.5 + np.sin(x) / 50) for y in lines for x in np.arange(0, 30, 0.1)]
    assert make_chart(xyz, design_depth=10, **options).clearance.verdict == "not shown"


def test_soundings_that_cover_no_area_show_nothing():
    assert make_chart([(0, 0, -11)] * 5, design_depth=10).clearance.verdict == "not shown"


def test_noise_above_the_design_leaves_a_trace():
    bed = np.vstack([survey(flat), [(9, 9, -6), (1, 1, -7)]])
    chart = make_chart(bed, design_depth=10, boundary=BERTH)
    assert (chart.clearance.verdict, chart.set_aside.tolist()) == ("clear", [[9, 9, -6]])
    assert verdict(chart).level == "caution" and "Set aside 1 sounding" in verdict(chart).finding
    assert "Set aside 2 shoaler soundings" in verdict(make_chart(bed)).finding


def test_noise_that_could_be_solid_is_not_clear():
    doubtful = np.array([(9, 9, -9.5), (9.1, 9, -9.4), (9, 9.1, -9.5)])
    bed = replace(leadline.fit_surface(survey(flat)), doubtful=doubtful)
    found = make_chart(bed, design_depth=10, boundary=BERTH).clearance
    assert found.verdict == "not shown"
    assert [(spot.kind, spot.z) for spot in found.high_spots] == [("may be noise", -9.4)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design_depth": -10}, "positive down"),
        ({"design_depth": 10, "design": "a.tif"}, "give one of them"),
        ({"design_depth": 10, "side_slope": 3}, "needs a toe"),
        ({"design_depth": 10, "overdepth": -1}, "positive number"),
        ({"overdepth": 0.3}, "needs a design"),
        ({"order": "best"}, "give one of exclusive"),
        ({"paper": "A9"}, "give one of A3"),
        ({"interval": 1e-5}, "contours at most"),
        ({"cell": 1e-3}, "past the limit"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, message):
    with pytest.raises(leadline.LeadlineError, match=message):
        make_chart(survey(flat, density=2), **options)
