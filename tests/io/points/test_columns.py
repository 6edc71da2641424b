"""The bed's own columns, units and signs are read, or the read stops and says what to give."""

import re

import numpy as np
import pytest

import leadline
from leadline import LeadlineError
from leadline.io.text.cells import angle

MAP, DEGREES = "{E:.2f},{N:.2f}", "{lat:.8f},{lon:.8f}"
READ = {
    "E,N,Water Elevation,Bed Elevation": MAP + ",1.2,{z}",
    "E,N,Depth,Tide,Corrected Depth": MAP + ",7.1,1.1,{depth}",
    "Easting,Northing,Depth (Proc),Profile,Beam,Depth TPU,Pos TPU": MAP + ",{depth},1,{i},0.1,0.2",
    "E,N,Raw depth,Tide-corrected depth": MAP + ",7.1,{depth}",
    "E,N,GPS Height,Depth": MAP + ",52.3,{depth}",
    "E,N,Transducer Depth,Depth below transducer": MAP + ",0.4,{depth}",
    "Footprint X,Footprint Y,Z (positive down)": MAP + ",{depth}",
    "lat,lon,altitude,northing (local m),easting (local m),northing (UTM m),easting (UTM m)": (
        "1,2,{z},{y},{x},{N:.2f},{E:.2f}"
    ),
    "x,y,lat,lon,depth": "{x},{y}," + DEGREES + ",{depth}",
    "lat,ns,lon,ew,depth": "{lat:.8f},N,{west:.8f},W,{depth}",
    "Latitude (N),Longitude (W),Depth": "{lat:.8f},{west:.8f},{depth}",
    "Latitude,N/S,Longitude,E/W,Depth": "50{lat_min:09.6f},N,004{lon_min:09.6f},W,{depth}",
    "Lat Deg,Lat Min,Lon Deg,Lon Min,Depth": "50,{lat_min:.6f},-4,{lon_min:.6f},{depth}",
    "No,Depth (m),Latitude (deg),Longitude (deg)": (
        "{i},{depth}, 50° 00' {lat_sec:.4f}\", -4° 06' {lon_sec:.4f}\""
    ),
    "lat;lon;depth": "N 50 {lat_min:.6f};W 004 {lon_min:.6f};{depth}",
    "lat,lon,depth": "50:00:{lat_sec:07.4f},4:06:{lon_sec:07.4f} w,{depth}",
    "": "{lat:.8f}N {west:.8f}W {z}",
}


@pytest.mark.parametrize("header", READ)
def test_the_bed_is_read(read_text, lake, header):
    cloud = read_text(lake.text(header, READ[header]).encode("latin-1"))
    np.testing.assert_allclose(cloud.xyz, lake.xyz, rtol=0, atol=0.005)


STOPPED = {  # the header, the rows, and which of the options offered is right
    "water level": ("E,N,Water Level,Depth", MAP + ",1.2,{depth}", 0),
    "antenna": ("lat,lon,elevation,depth", DEGREES + ",52.3,{depth}", 1),
    "z and depth": ("X,Y,Z,Depth", MAP + ",0,{depth}", 2),
    "two frequencies": ("E,N,Depth 200kHz,Depth 33kHz", MAP + ",{depth},9", 0),
    "a correction": ("E,N,Depth,Depth_corr", MAP + ",{depth},0.3", 0),
    "an unknown depth": ("E,N,Elevation,Depth SBES", MAP + ",52.3,{depth}", 1),
    "depth first": ("", "01/02/2024,10:00:00,{depth}," + DEGREES + ",1.50,9", 0),
    "time first": ("", "{t:.2f} {E:.2f} {N:.2f} {z}", 0),
    "time before z": ("", "{E:.2f} {N:.2f} {t:.2f} {z}", 0),
    "points with gaps": ("", "{point},{N:.2f},{E:.2f},{z}", 0),
    "z first": ("", "{z} {E:.2f} {N:.2f}", 0),
    "bare degrees": ("", DEGREES + ",{depth}", 0),
    "minutes and seconds apart": ("", "50 00 {lat_sec:.4f} N 4 06 {lon_sec:.4f} W {depth}", 0),
}


@pytest.mark.parametrize(("header", "row", "right"), STOPPED.values(), ids=STOPPED)
def test_a_stop_gives_an_option_that_reads_the_bed(read_text, lake, header, row, right):
    with pytest.raises(LeadlineError) as stop:
        read_text(text := lake.text(header, row))
    assert header or text.splitlines()[0] in str(stop.value)
    cloud = read_text(text, columns=re.findall('columns="(.*?)"', str(stop.value))[right])
    np.testing.assert_allclose(cloud.xyz, lake.xyz, rtol=0, atol=0.005)


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("", "{t:.2f} {x} {y} {z}", 'columns="-,x,y,z"'),
        ("", "{shuffled},{y},{x},{z},BED", 'columns="-,x,y,z"'),
        ("", "{lat:.4f} {lon:.4f} {z}", "look like degrees"),
        ("", "{wide:.6f} {long:.6f} {z}", "look like degrees"),
        ("X,Y,Depth", "{lon:.7f},{lat:.7f},{depth}", "look like degrees"),
        ("", "50{lat_min:07.4f},4{lon_min:07.4f},{z}", "m wide and .* m tall"),
        ("E,N,Depth", MAP + ",2{i:04}", "not on Earth"),
        ("E,N,Water Surface Elevation", MAP + ",1.2", "does not name the bed's"),
        ("Point ID X Y Z I", "{i} {x} {y} {z} 9", "6 names for 5 cells"),
        ("Berth 4, all feet\nE,N,Depth", MAP + ",{depth}", "give `units=`"),
        ("", "{E:.2f} {N:.2f} {depth}", "`z_down=True` if they are depths"),
        ("E,N,Depth", MAP + ",-400{depth}", "mostly negative"),
        ("x,y,z\n1,2,-3\n2,3,-3\ny,x,z", "{y},{x},{z}", "line 4 .* other columns"),
    ],
)
def test_what_makes_no_sense_as_a_survey_is_stopped(read_text, lake, header, row, cause):
    across_a_lake = {"wide": 46.4 + lake.x / 266, "long": 6.5 + lake.y / 200}
    with pytest.raises(LeadlineError, match=cause):
        read_text(lake.text(header, row, **across_a_lake))


@pytest.mark.parametrize(
    ("title", "scale"),
    [
        ("Depths in feet below MLLW", (1, 1, -0.3048)),
        ("# Soundings are in fathoms\nx y z", (1, 1, -1.8288)),
        ("Positions in metres; values in z: feet, positive down", (1, 1, -0.3048)),
        (
            "Horizontal: State Plane (US survey feet)\nElevations in metres",
            (1200 / 3937,) * 2 + (1,),
        ),
        ("Depths at Ft Pierce, draft 1.5 feet, sound speed (ft/s): 4900\nx y depth", (1, 1, -1)),
        ("Antenna height (ft): 6\nx y depth", (1, 1, -1)),
    ],
)
def test_a_title_gives_units_and_direction(read_text, lake, title, scale):
    cloud = read_text(lake.text(title, "{x} {y} {depth}"))
    np.testing.assert_allclose(cloud.xyz, np.c_[lake.x, lake.y, lake.depth] * scale)


def test_a_survey_in_the_wrong_order_for_its_crs_is_stopped(read_text, lake):
    with pytest.raises(LeadlineError, match='columns="y,x,z"'):
        read_text(lake.text("", "{N:.2f} {E:.2f} {z}"), crs=32630)


@pytest.mark.parametrize("seed", range(5))
def test_odd_but_honest_clouds_pass(tmp_path, seed):
    rng = np.random.default_rng(seed)
    turn, grid = rng.uniform(0, 7, 400), np.indices((20, 20)).reshape(2, -1).T
    bed = rng.normal(-4, 0.05, 400)
    for xyz in (
        np.c_[np.cos(turn) + 30, np.sin(turn) + 40, rng.uniform(-12, 0, 400)],  # a pier alone
        np.c_[rng.uniform(0, 0.4, (400, 2)), bed / 8],  # a tank
        np.c_[grid, bed],
        np.c_[np.sort(rng.uniform(0, 50, 400)), rng.normal(20, 0.1, 400), bed],  # one line
    ):
        np.savetxt(tmp_path / "a.xyz", np.c_[xyz, rng.integers(0, 255, 400)], "%.4f")
        np.testing.assert_allclose(leadline.read(tmp_path / "a.xyz").xyz, xyz, atol=1e-4)


def test_only_a_real_doubt_about_z_is_announced(cli, tmp_path, lake):
    (tmp_path / "down.xyz").write_text(lake.text("", "{E} {N} {depth}"))
    (tmp_path / "up.xyz").write_text(lake.text("", "{E} {N} {z}"))
    assert "z points" not in cli("info", tmp_path / "up.xyz").out
    shown = cli("info", tmp_path / "down.xyz")
    assert shown.code == 0 and "does not say which way z points" in shown.out
    stopped = cli("surface", tmp_path / "down.xyz", "-o", tmp_path / "bed.tif")
    assert stopped.code == 1 and "--z-down" in stopped.err and "--z-up" in stopped.err


@pytest.mark.parametrize("suffix", ["csv", "xyz", "tsv"])
@pytest.mark.parametrize("fields", [(), ("depth",)])
def test_our_own_text_says_which_way_z_points(tmp_path, lake, suffix, fields):
    above = lake.xyz + np.array([0, 0, 100])
    cloud = leadline.PointCloud(above, fields=dict.fromkeys(fields, lake.depth))
    leadline.write(cloud, tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(leadline.read(tmp_path / f"a.{suffix}").xyz, above, atol=1e-6)


def test_iso_times_become_posix_seconds(read_text):
    text = "x,y,z,Time\n1,2,-3,2024-03-01T10:00:00Z\n2,2,-3,2024-03-01 12:00:01+02:00\n"
    assert read_text(text).fields["time"].tolist() == [1_709_287_200, 1_709_287_201]


@pytest.mark.parametrize(
    ("cell", "degrees"),
    [("50d30m36s", 50.51), ("50d30m36sS", -50.51), ("-0° 30'", -0.5), ("50° 75'", None)],
)
def test_angles(cell, degrees):
    assert angle(cell) == pytest.approx(degrees)


def test_a_misspelt_option_is_refused(tmp_path):
    with pytest.raises(TypeError, match="zdown"):
        leadline.read(tmp_path / "a.xyz", zdown=True)
