import numpy as np
import pytest
from matplotlib.path import Path as Polygon

from leadline import Frame, LeadlineError
from leadline.change import read_piles
from leadline.surfaces.polygons import signed_distance

TABLE = """name,x,y,diameter,footing
A,10,20,1.5,-9
B,0,0,,-7.5
B,8,0,,
B,8,2,,
B,0,2,,
"""


def test_signed_distance_agrees_with_matplotlib_on_a_concave_outline():
    corners = np.array([[0, 0], [4, 0], [4, 1], [1, 1], [1, 3], [0, 3.0]])
    xy = np.random.default_rng(0).uniform(-1, 5, (500, 2))
    assert ((signed_distance(corners, xy) < 0) == Polygon(corners).contains_points(xy)).all()
    assert signed_distance(corners, np.array([[2, 3], [0.5, 2]])) == pytest.approx([1, -0.5])


@pytest.mark.parametrize(
    "text", [TABLE, "Bridge 7\n\n" + TABLE.upper().replace(",", ";").replace(".", ",")]
)
def test_round_piles_and_outlines_are_read_in_the_surveys_unit(text, tmp_path):
    (tmp_path / "piles.csv").write_text(text)
    pile, pier = read_piles(tmp_path / "piles.csv", Frame(metres_per_unit=0.3048))
    assert (pile.name, pile.diameter, pile.footing, pile.trigger) == ("A", 1.5, -9, None)
    assert pile.centre == pytest.approx([3.048, 6.096])
    assert (pier.diameter, pier.footing) == (pytest.approx(0.6096), -7.5)


def test_a_pile_with_no_size_is_refused(tmp_path):
    (tmp_path / "piles.csv").write_text("name,x,y\nA,1,2\n")
    with pytest.raises(LeadlineError, match="'A' has no size"):
        read_piles(tmp_path / "piles.csv", Frame())


def table(tmp_path, text, unit=1.0):
    (tmp_path / "piles.csv").write_text(text)
    return read_piles(tmp_path / "piles.csv", Frame(metres_per_unit=unit))


@pytest.mark.parametrize(
    "rows", ["#1,1,2,1\n#2,5,2,1\nTotal,6,4,2\n", "#1,1,2,1\n# as built\nB,5,2,1\n"]
)
def test_a_name_may_start_like_a_comment(rows, tmp_path):
    first, _ = table(tmp_path, "name,x,y,diameter\n" + rows)
    assert (first.name, first.centre.tolist()) == ("#1", [1, 2])


def test_headers_may_give_units_and_say_level(tmp_path):
    header = (
        "Pier No.,Easting (m),Northing (m),diameter (mm),footing level,Trigger elev. [ft],owner"
    )
    [pile] = table(tmp_path, f"{header}\nA,10,20,1500,-9,-20,county\n", unit=0.3048)
    assert (pile.name, pile.centre.tolist(), pile.diameter, pile.footing) == (
        "A",
        [10, 20],
        1.5,
        -9,
    )
    assert pile.trigger == pytest.approx(-6.096)
    assert pile.notes == ("Did not use these columns of piles.csv: 'owner'.",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,diameter,footing depth\n1,2,1,9\n", "'footing depth' cannot be used"),
        ("x,y,diameter,footing,footing level\n1,2,1,-9,-8\n", "'footing level' cannot be used"),
        ("x,y,diameter\n1,2,1\n3,2,1\n5,2,1,-9\n", "line 4 has more cells"),
        ("name,x,y,footing\nB,0,0,-7\nB,8,0,-9\nB,8,2,\n", "footing levels"),
        ("name,x,y,diameter\nA,1,2,-1\n", "'A' has no size"),
    ],
)
def test_what_cannot_be_used_stops_the_job(text, cause, tmp_path):
    with pytest.raises(LeadlineError, match=cause):
        table(tmp_path, text)
