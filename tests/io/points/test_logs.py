"""Single-beam logs: fixes, stuck values, two frequencies and NMEA sentences."""

from functools import reduce
from operator import xor

import numpy as np
import pytest

import leadline
from leadline import LeadlineError

LOG = "{lat:.8f},{lon:.8f},{d}"


def test_a_stuck_sounder_is_set_aside(read_text, lake):
    depth = lake.depth.copy()
    depth[20:27], depth[70:78], depth[100] = 25, 0, 999.9
    cloud = read_text(lake.text("lat,lon,depth", LOG, d=depth))
    np.testing.assert_allclose(cloud.xyz, lake.xyz[depth == lake.depth], atol=0.005, rtol=0)
    assert cloud.notes[0].startswith("Set aside 16 points")


@pytest.mark.parametrize("what", ["a wreck's flat top", "a rough pit", "a bank that dries"])
def test_real_shapes_are_not_taken_for_a_stuck_sounder(read_text, lake, what):
    depth = lake.depth.copy()
    if what == "a bank that dries":
        depth = np.maximum(depth - 5.3, 0).round(2)
    else:
        depth[20:27] = 1.5 if "wreck" in what else depth[20:27] + 10
    assert len(read_text(lake.text("lat,lon,depth", LOG, d=depth))) == 120


def test_a_shoreline_at_zero_stays(read_text, lake):
    shore = "".join(f"{50.001 + n / 1e5:.6f},-4.101,0\n" for n in range(10))
    assert len(read_text(lake.text("lat,lon,depth", LOG, d=lake.depth) + shore)) == 130


@pytest.mark.parametrize("blank", ["0.0,0.0", ","])
def test_soundings_between_fixes_are_placed_by_time(read_text, lake, blank):
    fixed = (lake.i % 7 == 0) & ((lake.i < 40) | (lake.i > 100))
    east = 421_000 + 2 * (lake.t - lake.t[0])
    places = [f"{e:.3f},5539000" if has else blank for e, has in zip(east, fixed, strict=True)]
    cloud = read_text(lake.text("E,N,Depth,ms", "{place},{depth},{t:.4f}", place=places))
    sure = (lake.i <= 35) | (lake.i >= 105)  # the receiver was lost for a minute between
    np.testing.assert_allclose(cloud.xyz[:, 0], east[sure], rtol=0, atol=0.002)
    np.testing.assert_allclose(cloud.xyz[:, 2], lake.z[sure])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("E,N,Depth", "{E},{N},{depth}\n{E},{N},{mud}"),
        ("E,N,Depth", "{E},{N},{mud}\n{E},{N},{depth}"),
        ("E,N,Depth,Frequency (kHz)", "{E},{N},{depth},200\n{E},{N}1,{mud},33"),
    ],
)
def test_one_of_two_frequencies_is_read(read_text, lake, header, row):
    text = lake.text(header, row, mud=lake.depth + 0.4)
    assert read_text(text).xyz[:, 2] == pytest.approx(lake.z, abs=0.5)
    assert np.median(read_text(text).xyz[:, 2] - lake.z) == 0
    assert np.median(read_text(text, where="deeper_channel=1").xyz[:, 2]) == pytest.approx(
        np.median(lake.z) - 0.4, abs=0.03
    )


def test_channels_listed_one_after_the_other(tmp_path, lake):
    mud = lake.text("E,N,Depth,Channel", "{E},{N},{d},1", d=lake.depth + 0.4)
    (tmp_path / "a.csv").write_text(mud + lake.text("", "{E},{N},{depth},2"))
    np.testing.assert_allclose(leadline.read(tmp_path / "a.csv").xyz, lake.xyz)


def test_two_pings_at_each_fix_are_one_channel(read_text, lake):
    again = (lake.depth + np.random.default_rng(1).normal(0, 0.03, 120)).round(2)
    assert len(read_text(lake.text("E,N,Depth", "{E},{N},{depth}\n{E},{N},{d}", d=again))) == 240


def signed(text):
    """Each line as a sentence, with its checksum."""
    return "".join(f"${line}*{reduce(xor, line.encode()):02X}\r\n" for line in text.splitlines())


PLACE = "50{lat_min:09.6f},N,004{lon_min:09.6f},W"
GGA = f"GPGGA,1000{{s:02}}.00,{PLACE},1,09,0.9,1.2,M,47.0,M,,"
RMC = f"GNRMC,1000{{s:02}}.00,A,{PLACE},2.0,90.0,010324,,,A"


@pytest.mark.parametrize(
    "cycle",
    [
        GGA + "\nSDDBT,,f,{depth},M,,F",
        GGA + "\nSDDBT,{feet:.3f},f,,M,,F",
        RMC + "\nSDMTW,12.5,C\nSDDPT,{below:.2f},0.4",
        GGA + "\n" + RMC + "\nSDDBT,,f,{below:.2f},M,,F\nSDDBS,,f,{depth},M,,F",
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: text.replace("$", "10:00:00.1 $")])
def test_nmea(tmp_path, lake, cycle, saved):
    text = lake.text("", cycle, s=lake.i // 2, feet=lake.depth / 0.3048, below=lake.depth - 0.4)
    (tmp_path / "trip.log").write_text(saved(signed(text)))
    cloud = leadline.read(tmp_path / "trip.log")
    np.testing.assert_allclose(cloud.xyz, lake.xyz, rtol=0, atol=0.005)
    assert "RMC" not in cycle or cloud.fields["time"][2] == 1_709_287_201


def test_nmea_without_a_fix_a_bed_or_a_checksum(tmp_path, lake):
    lines = signed(lake.text("", GGA + "\nSDDBT,,f,{depth},M,,F", s=lake.i // 2)).splitlines()
    lines[0] = signed("GPGGA,100000.00,0000.000,N,00000.000,E,0,00,,,M,,M,,").strip()
    lines[11], lines[21] = signed("SDDBT,0.0,f,0.0,M,0.0,F").strip(), lines[21].replace("5.", "9.")
    lines[31] = lines[31][:11]
    (tmp_path / "trip.nmea").write_text("\n".join(lines))
    cloud = leadline.read(tmp_path / "trip.nmea")
    np.testing.assert_allclose(
        cloud.xyz, np.delete(lake.xyz, [0, 5, 10, 15], 0), rtol=0, atol=0.005
    )
    assert "Dropped 2 sentences" in "".join(cloud.notes)
    (tmp_path / "trip.nmea").write_text("\n".join(lines[::2]))
    with pytest.raises(LeadlineError, match="no valid DBS, DPT, DBT, DBK sentence"):
        leadline.read(tmp_path / "trip.nmea")


@pytest.mark.parametrize("suffix", ["all", "kmall", "s7k", "xtf"])
def test_raw_multibeam_is_refused_with_a_way_out(tmp_path, suffix):
    (tmp_path / f"line.{suffix}").write_bytes(bytes(range(256)))
    with pytest.raises(LeadlineError, match="MB-System, which is free, and export XYZ"):
        leadline.read(tmp_path / f"line.{suffix}")
