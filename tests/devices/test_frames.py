"""Our bytes against published examples and the makers' encoders, and the parsers' properties."""

import struct
from contextlib import suppress
from itertools import pairwise

import brping
import dynamixel_sdk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leadline.devices.config import SounderConfig
from leadline.devices.emulators import dynamixel
from leadline.devices.emulators.altimeters import sentence
from leadline.devices.emulators.head import Head, Shaft
from leadline.devices.emulators.hobby import I2cEmulator, MaestroEmulator
from leadline.devices.emulators.pingsounders import Ping1DEmulator, S500Emulator
from leadline.devices.servos import maestro
from leadline.devices.sounders import ping1d, s500
from leadline.devices.sounders.altimeter import LineReader, parse_line
from leadline.devices.sounders.pingprotocol import Message, Parser, request, sound_speed_setting
from leadline.devices.water import sound_speed

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
messages = st.builds(
    Message, st.integers(0, 2000), st.binary(max_size=40).filter(lambda b: b"BR" not in b)
)
cuts = st.lists(st.integers(0, 400))


def head():
    return Head(lambda origin, axis: 0.5, sound_speed=1500, pan=Shaft(1e12), tilt=Shaft(1e12))


def pieces(data, at):
    return [data[a:b] for a, b in pairwise([0, *sorted(at), None])]


def reader(driver="nmea"):
    return LineReader(SounderConfig(driver, "", 0, 200, 1500))


@pytest.mark.parametrize(
    ("message", "published"),
    [
        (request(1212), "4252020006000000 bc04 5c01"),
        (sound_speed_setting(1482), "42520400ea030000 109d1600 4802"),
        (
            Message(1212, ping1d.REPORT.pack(500, 100, 26, 7, 0, 1000, 0)),
            "42521800bc040000 f401000064001a000700000000000000e803000000000000 d103",
        ),
        (
            Message(1015, s500.PARAMETERS.pack(0, 2000, -1, -1, 0, 1223, 0, 0, 0)),
            "42521400f7030000 00000000d0070000ffffffff0000c70400000000 4007",
        ),
        (
            Message(1223, s500.REPORT.pack(500, 510, 0, 90, 80, 1000)),
            "42521000c7040000 f4010000fe01000000005a50e8030000 f804",
        ),
    ],
)
def test_ping_frames_match_the_published_ones(message, published):
    assert message.encode() == bytes.fromhex(published)
    assert Parser().feed(bytes.fromhex(published)) == [message]


@pytest.mark.parametrize(
    ("device", "table", "message_id", "field", "value"),
    [
        (Ping1DEmulator, "ping1d", 1212, "scan_length", 1000),
        (Ping1DEmulator, "ping1d", 1300, "profile_data_length", 200),
        (Ping1DEmulator, "ping1d", 1210, "ping_interval", 100),
        (Ping1DEmulator, "ping1d", 1203, "speed_of_sound", 1_500_000),
        (S500Emulator, "s500", 1223, "ping_distance_mm", 500),
        (S500Emulator, "s500", 1308, "this_ping_depth_m", 0.5),
    ],
)
def test_the_makers_library_reads_our_emulators(device, table, message_id, field, value):
    emulator = device(head())
    emulator.tick()
    for asked in (request(message_id), Message(message_id)):
        frame = bytearray(emulator.receive(b"\x55" + asked.encode()))
        theirs = brping.PingMessage(
            msg_data=frame, payload_dict=getattr(brping.definitions, f"payload_dict_{table}")
        )
        assert theirs.verify_checksum()
        assert getattr(theirs, field) == value


@seeded
@given(st.lists(st.tuples(st.binary(max_size=12), messages), max_size=6), cuts)
def test_ping_frames_survive_garbage_and_any_splitting(parts, at):
    parser = Parser()
    stream = b"".join(garbage + b"BR\xff\x0f" + message.encode() for garbage, message in parts)
    found = [message for piece in pieces(stream, at) for message in parser.feed(piece)]
    assert found == [message for _, message in parts]


@seeded
@given(messages, messages, st.integers(0, 49), st.integers(1, 255))
def test_a_damaged_ping_frame_is_dropped_and_hides_no_other(first, second, at, flip):
    frame = bytearray(first.encode())
    frame[at % len(frame)] ^= flip
    assert Parser().feed(bytes(frame) + second.encode()) == [second]


@pytest.mark.parametrize(
    ("line", "metres"),
    [
        (b"$SDDBT,1.64,f,0.50,M,0.27,F*35\r\n", 0.5),
        (b"$SDDPT,0.50,0.00*52\r\n", 0.5),
        (b"$ISADI,000.500,M,0.7000,0.9500,20.0,C*64\r\n", 0.5),
        (sentence("ISADI,000.500,M,0.7000,0.0500,20.0,C"), None),
        (sentence("ISADS,012.345,M,20.0,C"), 12.345),
        (sentence("ISADS,000.000,M,20.0,C"), None),
        (sentence("ISAMD,20.0,C,000.010,001.500,003.000"), 1.5),
        (sentence("ISAMD,20.0,C"), None),
        (sentence("PADBT,004.10,f,001.25,M,000.68,F"), 1.25),
        (sentence("SDDBT,1.74,f,0.5,M,0.3,F"), 0.530),
        (sentence("SDDBT,,f,,M,,F"), None),
        (sentence("SDDPT,2.50,-0.40,100"), 2.5),
        (b"01.234m\r\n", 1.234),
        (b"001.23m\r\n", 1.23),
        (b"C001.234m\r\n", 1.234),
        (b"00.000m\r\n", None),
        (b"50.000m\r\n", None),
    ],
)
def test_altimeter_lines(line, metres):
    [(_, reply)] = reader("pa500").feed(line)
    assert not reply.damaged
    assert reply.range_m == pytest.approx(metres, abs=5e-4)


@pytest.mark.parametrize(
    "line",
    [b"$SDDPT,0.50,0.00", b"$SDDPT,0.60,0.00*52", b"0.500m", b"01.2", b"01.201.234m"]
    + [sentence(f"SDDPT,{field},0.00") for field in ("nan", "1e3", "abc")]
    + [sentence("SDDBT,1.64"), sentence("SDMTW,20.0,C")],
)
def test_broken_and_foreign_lines_give_no_range(line):
    assert all(reply.damaged for _, reply in reader().feed(line + b"\r\n"))


def test_a_lost_digit_shows_in_a_line_without_a_checksum():
    replies = reader("pa500").feed(b"001.234m\r\n001.235m\r\n001.35m\r\n")
    assert [reply.damaged for _, reply in replies] == [False, False, True]


@seeded
@given(st.lists(st.tuples(st.binary(max_size=9), st.integers(100, 99_999)), max_size=6), cuts)
def test_sentences_survive_garbage_and_any_splitting(parts, at):
    lines = reader()
    stream = b"".join(junk + sentence(f"ISADS,{mm / 1000:07.3f},M,20.0,C") for junk, mm in parts)
    found = [r for piece in pieces(stream, at) for _, r in lines.feed(piece) if not r.damaged]
    assert [reply.range_m for reply in found] == pytest.approx([mm / 1000 for _, mm in parts])


@seeded
@given(st.integers(0, 39), st.integers(1, 255))
def test_a_damaged_sentence_never_gives_another_range(at, flip):
    line = bytearray(b"$ISADI,000.500,M,0.7000,0.9500,20.0,C*64\r\n")
    line[at] ^= flip
    assert all(r.damaged or r.range_m == 0.5 for _, r in reader().feed(bytes(line)))


@seeded
@given(
    st.sampled_from(["SDDBT", "SDDPT", "ISADI", "ISADS", "ISAMD"]),
    st.text("0123.,-M ", max_size=30),
)
def test_any_fields_give_a_line_or_a_value_error(name, fields):
    with suppress(ValueError):
        assert parse_line(sentence(f"{name},{fields}").decode().strip()).kind == name


def test_maestro_bytes():
    assert maestro.command(maestro.SET_TARGET, 2, 6000) == bytes.fromhex("84 02 70 2e")
    board = MaestroEmulator(head())
    assert board.receive(bytes.fromhex("55 84 01 70 2e 90 01")) == struct.pack("<H", 6000)
    assert board.receive(b"\xa1\xa1\x93") == b"\x10\0\0\0\0"


def test_i2c_registers():
    rig = head()
    bus = I2cEmulator(rig)
    for register, data in [(0xFE, [121]), (0, [0x20]), (0x06, [0, 0, 0x9A, 0x01])]:
        bus.write_i2c_block_data(0x40, register, data)
    assert rig.pan.angle == pytest.approx((410 * 4.88 - 1500) * 0.09)
    bus.write_i2c_block_data(0x48, 1, [0xE3, 0x83])
    while not bus.read_i2c_block_data(0x48, 1, 2)[0] & 0x80:
        pass
    volts = int.from_bytes(bus.read_i2c_block_data(0x48, 0, 2), "big") / 8000
    assert volts == pytest.approx(0.3 + 2.7 * 0.75, abs=0.01)


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("fffffd00010900037400000800004289", "fffffd000104005500a10c"),
        ("fffffd0001070002840004001d15", "fffffd000108005500000800001c38"),
    ],
)
def test_dynamixel_frames_match_the_published_ones(asked, answer):
    bus = dynamixel.DynamixelEmulator(head())
    assert b"".join(bus.receive(bytes([b])) for b in bytes.fromhex(asked)).hex() == answer


@seeded
@given(st.binary(max_size=40))
def test_dynamixel_crc_matches_the_sdk(data):
    theirs = dynamixel_sdk.PacketHandler(2.0).updateCRC(0, list(data), len(data))
    assert dynamixel.crc(data) == struct.pack("<H", theirs)


@pytest.mark.parametrize(
    ("water", "m_s"), [((10, 0), 1447.284), ((20, 0), 1482.353), ((10, 35, 100), 1491.430)]
)
def test_sound_speed(water, m_s):
    assert sound_speed(*water) == pytest.approx(m_s, abs=0.001)
