"""Recordings of a Water Linked Sonar 3D-15, through wlsonar."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError, require
from leadline.io.points.odometry import follow
from leadline.io.points.recorded import Recorded, decoding


def read(path: Path) -> Recorded:
    """The echoes of every frame, about the sonar at the first: x forward, y to port and z up."""
    protocol = require("wlsonar.range_image_protocol", "formats")
    notes: list[str] = []
    ranges, strengths = [], {}
    with decoding(path, "a Sonar 3D-15 recording"):
        for message in _messages(protocol, path, notes):
            if isinstance(message, protocol.RangeImage):
                ranges.append((message.header.sequence_id, *_echoes(message)))
            elif isinstance(message, protocol.BitmapImageGreyscale8) and message.type == 0:
                strengths[message.header.sequence_id] = message.image_pixel_data
    if not ranges:
        raise LeadlineError(f"{path}: holds no whole range image; record or copy it again.")
    numbers = np.arange(1, len(ranges) + 1, dtype=np.uint32)
    fields = {"frame": np.repeat(numbers, [len(xyz) for _, xyz, _ in ranges])}
    if all(len(strengths.get(key, b"")) == len(heard) for key, _, heard in ranges):
        fields["intensity"] = np.concatenate(
            [np.frombuffer(strengths[key], np.uint8)[heard] for key, _, heard in ranges]
        )
    xyz = _aligned([xyz for _, xyz, _ in ranges], notes)
    return Recorded(xyz, fields, unit=1, z_unit=1, z_down=False, notes=notes)


def _aligned(frames: list[Array], notes: list[str]) -> Array:
    """All the echoes. Those of a frame that cannot be placed have no position."""
    poses = follow(frames) if len(frames) > 1 else [np.eye(4)]
    shifts = [np.linalg.norm(pose[:3, 3]) for pose in poses if pose is not None]
    notes.append(
        f"Aligned {len(shifts):,} of {len(frames):,} frames by their shapes, and found the sonar "
        f"to move {max(shifts, default=0):.2f} m. Assumed that it was upright and level at first."
    )
    moved = (
        xyz * np.nan if pose is None else xyz @ pose[:3, :3].T + pose[:3, 3]
        for xyz, pose in zip(frames, poses, strict=True)
    )
    return np.concatenate(list(moved))


def _messages(protocol: ModuleType, path: Path, notes: list[str]) -> Iterator[Any]:
    with path.open("rb") as file:
        while True:
            try:
                yield protocol.unpack(file, max_packet_size=path.stat().st_size)
            except protocol.UnknownProtobufTypeError:
                continue
            except EOFError:
                return
            except ValueError:
                if file.read(1):
                    raise
                notes.append("The recording is cut short; dropped its last packet.")
                return


def _echoes(image: Any) -> tuple[Array, Array]:
    """Positions, and the mask of the pixels that heard an echo."""
    distance = np.array(image.image_pixel_data, dtype=float) * image.image_pixel_scale
    heard = distance > 0
    row, column = np.divmod(np.flatnonzero(heard), image.width)
    yaw = np.radians(image.fov_horizontal) * (column / (image.width - 1) - 0.5)
    pitch = np.radians(image.fov_vertical) * (row / (image.height - 1) - 0.5)
    # The sonar's own y is to starboard and its z down: half a turn about x avoids a mirror image.
    beam = [np.cos(pitch) * np.cos(yaw), -np.cos(pitch) * np.sin(yaw), np.sin(pitch)]
    return distance[heard, None] * np.column_stack(beam), heard
