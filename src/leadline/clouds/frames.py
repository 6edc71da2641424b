"""Bringing clouds from several files into one coordinate frame."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import overload

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.shifts import horizontal_part, shift_note, transform
from leadline.core.stream import Part, Stream, as_stream, extent_of
from leadline.io.datums import differ_in_height, vertical_datum


@overload
def to_frame(cloud: PointCloud, frame: Frame) -> PointCloud: ...
@overload
def to_frame(cloud: Stream, frame: Frame) -> Stream: ...
def to_frame(cloud: PointCloud | Stream, frame: Frame) -> PointCloud | Stream:
    """The same points in another frame. Heights are left alone, so their datums must agree."""
    if isinstance(cloud, PointCloud):
        return to_frame(as_stream(cloud), frame).whole()
    if differ_in_height(cloud.frame, frame):
        raise LeadlineError(
            f"{cloud.source}: heights are on {vertical_datum(cloud.frame)}, but the other input's "
            f"are on {vertical_datum(frame)}; reduce both to one vertical datum."
        )
    source, target = cloud.frame.crs, frame.crs
    if source is None and target is None:
        return replace(cloud, frame=frame)
    if source is None or target is None:
        finding = (
            f"is in {source.name}, but the other input has no CRS"
            if source
            else f"has no CRS, but the other input is in {target and target.name}"
        )
        raise LeadlineError(f"{cloud.source}: {finding}; give `crs=` if they share one.")
    if horizontal_part(source).equals(horizontal_part(target), ignore_axis_order=True):
        return replace(cloud, frame=frame)

    def move(xyz: Array) -> Array:
        xy = transform(xyz[:, :2] / cloud.frame.metres_per_unit, source, target)
        if not np.isfinite(xy).all():
            raise LeadlineError(
                f"{cloud.source}: lies outside {target.name}; check each file's CRS."
            )
        return np.column_stack([xy * frame.metres_per_unit, xyz[:, 2]])

    shift = shift_note(cloud.extent().mean(axis=0) / cloud.frame.metres_per_unit, source, target)
    notes = (*cloud.notes, f"Converted from {source.name} to {target.name}{shift}.")
    return replace(cloud.moved(move), frame=frame, notes=notes)


def join(streams: Sequence[Stream]) -> Stream:
    """All the points, in order, in the first stream's frame.

    The field `point_source_id` numbers the streams from 1; a lone one keeps any of its own.
    A field that only some have is 0 in the others, or NaN if it is not a whole number.
    """
    if not streams:
        raise LeadlineError("input: no point files were given; name at least one.")
    datum = next(filter(None, (vertical_datum(each.frame) for each in streams)), "")
    frame = replace(streams[0].frame, vertical_datum=datum)
    streams = [replace(streams[0], frame=frame), *(to_frame(each, frame) for each in streams[1:])]
    numbered = len(streams) > 1 or "point_source_id" not in streams[0].blank
    blank = _common_fields(streams)
    if numbered:
        blank["point_source_id"] = np.empty(0, np.uint16)

    def parts() -> Iterator[Part]:
        for number, stream in enumerate(streams, 1):
            for xyz, fields in stream.parts():
                if numbered:
                    fields = {**fields, "point_source_id": np.full(len(xyz), number, np.uint16)}
                yield xyz, {name: _like(blank[name], name, fields, len(xyz)) for name in blank}

    known = [each.corners for each in streams if each.corners is not None]
    return Stream(
        parts,
        sum(map(len, streams)),
        streams[0].frame,
        blank,
        ", ".join(each.source for each in streams),
        _merged_notes(streams) if len(streams) > 1 else streams[0].notes,
        all(each.z_declared for each in streams),
        extent_of(np.vstack(known)) if len(known) == len(streams) else None,
        tuple(origin for each in streams for origin in each.origins),
    )


def _common_fields(streams: Sequence[Stream]) -> dict[str, Array]:
    """For each field, an empty array of a type that holds every stream's values."""
    blank: dict[str, Array] = {}
    for stream in streams:
        for name, values in stream.blank.items():
            alike = name in blank and blank[name].shape == values.shape
            blank[name] = np.concatenate([blank[name], values]) if alike else values
    return blank


def _like(example: Array, name: str, fields: Mapping[str, Array], count: int) -> Array:
    values = fields.get(name)
    if values is not None and values.shape[1:] == example.shape[1:]:
        return values.astype(example.dtype, copy=False)
    blank = np.zeros((count, *example.shape[1:]), example.dtype)
    return blank + np.nan if example.dtype.kind == "f" else blank


def _merged_notes(clouds: Sequence[Stream]) -> tuple[str, ...]:
    """Assumptions made of every file once, and other notes under their file's name."""
    shared = [
        note
        for note in clouds[0].notes
        if not note.startswith(("Dropped", "Set aside"))
        and all(note in cloud.notes for cloud in clouds)
    ]
    own = [f"{c.source}: {note}" for c in clouds for note in c.notes if note not in shared]
    return (*shared, *own)
