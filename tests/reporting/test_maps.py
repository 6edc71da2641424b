import base64
from xml.etree import ElementTree

import numpy as np
import pytest

from leadline.core.cloud import Frame
from leadline.core.grid import Grid
from leadline.reporting.mapaxes import PlaceName, map_axes, write_names
from leadline.reporting.maps import Plan, _in_view, colour_limits
from leadline.reporting.sections import CutPier, Profile, draw_section


def words(picture):
    svg = ElementTree.fromstring(base64.b64decode(picture.uri.split(",")[1]))
    return ["".join(text.itertext()) for text in svg.findall(".//{*}text")]


@pytest.mark.parametrize("heading_deg", [0, 40, 90])
def test_a_long_reach_is_shown_in_parts_that_state_their_extremes(heading_deg):
    grid, turn = Grid(-310, -310, 1.0, 620, 620), np.radians(heading_deg)
    along, across = (
        grid.centres() @ [[np.sin(turn), np.cos(turn)], [np.cos(turn), -np.sin(turn)]]
    ).T
    index = np.flatnonzero((abs(along) < 300) & (abs(across) < 10))
    z = -8 + 0.1 * np.sin(along[index])
    z[np.hypot(along[index] - 150, across[index]).argmin()] = -10.25
    whole, *parts = Plan(Frame(), grid, z, "Elevation (m)", index=index).overview("Bed")
    assert "Least -10.25, greatest -7.90 (off the scale)" in words(whole)
    assert len(parts) == 6
    assert sum("Least -10.25" in " ".join(words(part)) for part in parts) == 1


def test_a_close_up_is_in_the_surveys_unit_and_names_only_what_it_holds():
    grid = Grid(0, 0, 0.3048, 100, 1000)
    plan = Plan(Frame(None, 0.3048), grid, grid.centres()[:, 0], "Depth (m)")
    plan.mark(152.4, 15, "Pier $1 & $2 橋")
    plan.mark(20, 15, "Far pier")
    shown = words(plan.close_up("Hole 1", (152.4, 15), margin=5))
    assert {"x (ft)", "500", "Pier $1 & $2 橋", "Not measured"} <= set(shown)
    assert "Far pier" not in shown and "off the scale" not in " ".join(shown)


def test_a_plan_of_nothing_says_so_and_is_the_same_each_time():
    plan = Plan(Frame(), Grid(0, 0, 1, 3, 3), np.full((3, 3), np.nan), "Change (m)")
    assert "Nothing here was measured" in words(plan.overview("Change")[0])
    assert plan.overview("Change") == plan.overview("Change")


def test_an_outline_holds_the_area_of_its_cells_and_costs_nothing_out_of_view():
    grid = Grid(100, 200, 0.5, 40, 2000)
    chosen = np.zeros(grid.shape, bool)
    chosen[10:14, 20:26] = True
    shown, cells = _in_view(grid, chosen, np.array([[95.0, 190], [130, 215]]))
    assert shown.centres()[cells.ravel()].tolist() == grid.centres()[chosen.ravel()].tolist()
    chosen[:, 200:] = np.random.default_rng(0).random((40, 1800)) < 0.5
    plan = Plan(Frame(), grid, np.zeros(grid.size), "Change (m)")
    plan.outline(grid, chosen)
    plan.stipple(grid, chosen)
    plan.outline(grid, chosen & False)
    assert len(plan.close_up("Patch", (111, 206), margin=5).uri) < 150_000


def test_the_names_of_close_piers_neither_overlap_nor_leave_the_figure():
    axes = map_axes("Bed", np.array([[0, 0], [100, 60]]), "m")
    write_names(axes, [PlaceName(f"North pier {n}", (95 + n, 30), True) for n in range(5)])
    axes.figure.draw_without_rendering()
    boxes = [text.get_bbox_patch().get_window_extent() for text in axes.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 5
    assert max(box.x1 for box in boxes) < axes.figure.bbox.x1


def test_one_spike_does_not_flatten_the_colours():
    values = np.r_[np.linspace(1, 2, 1000), 500, np.nan]
    assert colour_limits(values) == pytest.approx((1, 2.5), abs=0.03)
    assert colour_limits(np.linspace(-1, 3, 50), signed=True) == (-3, 3)


def test_a_section_reaches_each_piers_own_footing():
    along = np.linspace(0, 10, 50)
    bed = Profile("Bed", np.full(50, -8.0), np.full(50, 0.05), along < 7)
    piers = [CutPier("P1", 2, 3, footing=-9), CutPier("P2", 6, 7, footing=-20, trigger=-12)]
    shown = words(draw_section("Section A", along, [bed], piers))
    assert {"P1", "P2", "Trigger"} <= set(shown) and shown.count("Footing") == 1
    assert {"−18", "−20", "−21"} & set(shown)
