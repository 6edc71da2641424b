from pathlib import Path

import numpy as np
import pytest

from leadline import LeadlineError
from leadline.devices.rigfile import read_rig

EXAMPLES = Path(__file__).parents[2] / "examples" / "rigs"
TANK = (EXAMPLES / "s500-maestro.toml").read_text()
SITE = "\n[site]\nx = {}\ny = {}\nz_m = 0\nheading_deg = 0\ncrs = {!r}\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (path := tmp_path / "rig.toml").write_text(text, "utf-8")
        return read_rig(path)

    return read_text


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_examples_describe_rigs_that_see_all_round(path):
    reach = read_rig(path).config.geometry.reach(100, 0.1)
    assert reach.pan_max_deg - reach.pan_min_deg == 360


def test_sound_speed_comes_from_the_water(read):
    assert read("\ufeff" + TANK).config.sounder.sound_speed == 1482.353


def test_limits_follow_a_reversed_servo_and_its_zero(read):
    changes = "[tilt]\nreversed = true\nzero_deg = 10\nmin_deg = -20\nmax_deg = 60"
    tilt = read(TANK.replace("[tilt]", changes)).config.geometry.tilt
    assert (tilt.low_deg, tilt.high_deg, tilt.span) == (-50, 30, (-20, 60))


def test_longitude_and_latitude_go_to_utm_with_a_true_heading(read):
    site = read(TANK + SITE.format(-5.0, 55.0, "EPSG:4326")).site
    assert site.crs == "EPSG:32630"
    assert site.heading_deg == pytest.approx(2 * np.sin(np.radians(55)), abs=0.01)


def test_a_site_in_feet_is_held_in_metres(read):
    site = read(TANK + SITE.format(1_000_000, 200_000, "EPSG:2263")).site
    assert site.to_site(np.array([[1.0, 0, 0]]))[0] == pytest.approx(
        [304800.6096, 60961.1219, 0], abs=1e-3
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"s500"', '"s5000"', r'sounder.driver is .s5000.; give one of "s500"'),
        ('"s500"', '"pa500"', "sounder.assumed_sound_speed_m_s is missing"),
        ('"s500"', "s500", r"not valid TOML.*line \d"),
        ("max_range_m = 2.0", "max_range = 2", "sounder.max_range .*did you mean max_range_m"),
        ("max_range_m = 2.0", "", "sounder.max_range_m is missing; add it"),
        ("max_range_m = 2.0", 'max_range_m = "2 m"', "sounder.max_range_m is '2 m'; give a number"),
        ("max_range_m = 2.0", "max_range_m = nan", "sounder.max_range_m is nan"),
        ("/dev/ttyUSB0", "http://sounder", "sounder.port .*udp://HOST:PORT"),
        ("/dev/ttyUSB0", "/dev/ttyACM0", "servos.port is the sounder's too"),
        ("[tilt]", "[tilt]\nmax_deg = 200", "tilt.max_deg is 200°.*keep it from -90 to 90"),
        ("[tilt]", "[tilt]\nmin_deg = 10", "tilt.min_deg keeps the head from pointing straight"),
        ("[pan]", "[pan]\nmin_deg = 10\nmax_deg = 5", "pan.min_deg is not below max_deg"),
        ("[pan]", '[pan]\nreversed = "no"', "pan.reversed is 'no'; give true or false"),
        ("[pan]", "[pans]", "pans is not a setting here; did you mean pan"),
        ("feedback_channel = 3", "feedback_channel = 0", "tilt.feedback_channel is 0, as pan.chan"),
        ("feedback_v = [0.30, 3.00]", "", "pan.feedback_v is missing; .*calibrate --feedback"),
        ("[500, 2500]", "[0.5, 2.5]", "pan.pulse_us .*from 300 to 3000"),
        ("temperature_c = 20", "temperature_c = 68", "water.temperature_c is 68"),
        ("[water]", "[water]\nsound_speed_m_s = 1500", "water.sound_speed_m_s is given as well"),
        ("format = 1", "format = 2", "format is newer than 1; upgrade"),
        ("[water]", SITE.format(1, 2, "EPSG:0") + "[water]", "site.crs: 'EPSG:0' is not a known"),
        ("[water]", SITE.format(-5, 55, "EPSG:2263") + "[water]", "site.x: .* outside the area"),
        ("[water]", "[site]\nx = 1\ny = 2\nz_m = 0\n[water]", "site.heading_deg is missing"),
    ],
)
def test_a_mistake_names_the_key_and_the_remedy(old, new, message, read):
    assert old in TANK
    with pytest.raises(LeadlineError, match=f"rig.toml: .*{message}"):
        read(TANK.replace(old, new, 1))
