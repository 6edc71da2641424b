import numpy as np
import pyproj
import pytest

from leadline import Frame, LeadlineError, PointCloud
from leadline.clouds.frames import join, to_frame
from leadline.core.stream import as_stream

UTM, FEET = Frame(pyproj.CRS(26918)), Frame(pyproj.CRS(2263), 1200 / 3937)
XYZ = np.array([[583_000.0, 4_507_000, -8], [583_010, 4_507_000, -9]])


def merge(clouds):
    return join([as_stream(cloud) for cloud in clouds]).whole()


def test_a_cloud_in_feet_lands_on_its_twin_in_utm():
    feet = np.column_stack(pyproj.Transformer.from_crs(26918, 2263).transform(*XYZ.T[:2]))
    other = PointCloud(np.column_stack([feet * FEET.metres_per_unit, XYZ[:, 2]]), FEET)
    merged = merge([PointCloud(XYZ, UTM), other])
    np.testing.assert_allclose(merged.xyz[2:], XYZ, rtol=0, atol=1e-6)
    assert merged.frame == UTM
    assert merged.fields["point_source_id"].tolist() == [1, 1, 2, 2]


def test_merging_keeps_every_field_and_note():
    first = PointCloud(
        XYZ, fields={"tvu": np.array([0.1, 0.2])}, source="a", notes=("Both.", "One.")
    )
    merged = merge([first, PointCloud(XYZ, fields={"ping": np.array([7, 8])}, notes=("Both.",))])
    np.testing.assert_equal(merged.fields["tvu"], [0.1, 0.2, np.nan, np.nan])
    assert merged.fields["ping"].tolist() == [0, 0, 7, 8]
    assert merged.notes == ("Both.", "a: One.")


@pytest.mark.parametrize(
    ("one", "other", "remedy"),
    [
        (Frame(), UTM, "crs="),
        (UTM, Frame(), "crs="),
        (Frame(pyproj.CRS("EPSG:26918+5703")), Frame(pyproj.CRS("EPSG:26918+5714")), "datum"),
    ],
)
def test_frames_that_cannot_be_reconciled_are_refused(one, other, remedy):
    with pytest.raises(LeadlineError, match=remedy):
        to_frame(PointCloud(XYZ, one), other)
