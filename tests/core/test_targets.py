import json
from dataclasses import replace

import numpy as np
import pytest
from pyproj import CRS

from leadline import Frame, LeadlineError, Target, Targets
from leadline.core.targets import Review

TIRE = Target("T1", "tire", 0.9, 500_000, 0, -7.8, -8, 0.7, 0.7, 0.2, 0, np.int64(240))
TARGETS = Targets(
    (
        TIRE,
        replace(TIRE, id="T2", score=0.4, review=Review.REJECTED, top_x=1.5, top_y=2.5),
        replace(TIRE, id="T3", score=0.7, extras={"diver": "Ana", "remark": "rusty"}),
    ),
    Frame(CRS("EPSG:32651")),
)


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (slice(1, None), "T2 T3"),
        (np.array([True, False, True]), "T1 T3"),
        ([False, True, False], "T2"),
        (np.array([2, 0], np.uint8), "T3 T1"),
        ([-1], "T3"),
        ([], ""),
        (TARGETS.to_polars()["score"] > 0.5, "T1 T3"),
        (TARGETS.to_pandas()["review"] == "rejected", "T2"),
    ],
)
def test_a_selection_is_a_list_in_the_same_frame(index, ids):
    assert [target.id for target in TARGETS[index]] == ids.split()
    assert TARGETS[index].frame is TARGETS.frame


def test_an_integer_picks_one_target_and_a_wrong_index_is_refused():
    assert TARGETS[np.int64(-1)].id == "T3"
    with pytest.raises(IndexError):
        TARGETS[[True, False]]
    for index in ("label", [0.5]):
        with pytest.raises(LeadlineError, match="a mask or a list of indices"):
            TARGETS[index]


def test_a_data_frame_keeps_peoples_columns_and_missing_values():
    table = TARGETS.to_polars()
    assert table["diver"].to_list() == ["", "", "Ana"]
    assert (table["remark"][2], table["remark (added)"][2]) == ("", "rusty")
    assert table["top_x"].to_list() == [None, 1.5, None]
    assert list(TARGETS.to_pandas()) == table.columns
    assert Targets().to_polars().columns == table.columns[:-2]


def test_the_geo_interface_is_longitude_and_latitude_or_the_surveys_own():
    first = json.loads(json.dumps(TARGETS.__geo_interface__))["features"][0]
    assert first["geometry"]["coordinates"] == pytest.approx([123, 0])  # the zone's origin
    assert first["properties"]["points"] == 240
    local = Targets((replace(TIRE, x=3.048),), Frame(None, 0.3048)).__geo_interface__
    assert local["features"][0]["geometry"]["coordinates"] == pytest.approx((10, 0))
    assert TARGETS[:0].__geo_interface__["features"] == []
