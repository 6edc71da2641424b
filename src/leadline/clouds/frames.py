"""Bringing clouds from several files into one coordinate frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leadline.core.arrays import Array
from leadline.core.cloud import Frame, PointCloud
from leadline.core.errors import LeadlineError
from leadline.io.crs import horizontal_part, transform, vertical_part


def to_frame(cloud: PointCloud, frame: Frame) -> PointCloud:
    """The same points in another frame. Heights are left alone, so their datums must agree."""
    source, target = cloud.frame.crs, frame.crs
    if source is None and target is None:
        return replace(cloud, frame=frame)
    if source is None or target is None:
        finding = (
            f"is in {source.name}, but the other input has no CRS"
            if source
            else f"has no CRS, but the other input is in {target and target.name}"
        )
        raise LeadlineError(f"{cloud.source}: {finding}; give --crs if they share one.")
    heights, other = vertical_part(source), vertical_part(target)
    if (
        heights
        and other
        and heights.datum
        and other.datum
        and heights.datum.name != other.datum.name
    ):
        raise LeadlineError(
            f"{cloud.source}: heights are in {heights.name}, but the other input's are in "
            f"{other.name}; reduce both to one vertical datum."
        )
    if horizontal_part(source).equals(horizontal_part(target), ignore_axis_order=True):
        return replace(cloud, frame=frame)
    xy = transform(cloud.xyz[:, :2] / cloud.frame.metres_per_unit, source, target)
    if not np.isfinite(xy).all():
        raise LeadlineError(f"{cloud.source}: lies outside {target.name}; check each file's CRS.")
    return replace(
        cloud,
        xyz=np.column_stack([xy * frame.metres_per_unit, cloud.xyz[:, 2]]),
        frame=frame,
        notes=(*cloud.notes, f"Converted from {source.name} to {target.name}."),
    )


def merge(clouds: Sequence[PointCloud]) -> PointCloud:
    """All the points, in order, in the first cloud's frame.

    The field `point_source_id` numbers the clouds from 1; a lone cloud keeps any of its own.
    A field that only some clouds have is 0 in the others, or NaN if it is not a whole number.
    """
    if not clouds:
        raise LeadlineError("input: no point files were given; name at least one.")
    numbers = np.repeat(np.arange(1, len(clouds) + 1, dtype=np.uint16), [len(c) for c in clouds])
    if len(clouds) == 1:
        return replace(clouds[0], fields={"point_source_id": numbers, **clouds[0].fields})
    clouds = [to_frame(cloud, clouds[0].frame) for cloud in clouds]
    examples = {name: values for cloud in clouds for name, values in cloud.fields.items()}
    fields = {
        name: np.concatenate([_field_like(example, name, cloud) for cloud in clouds])
        for name, example in examples.items()
    }
    return PointCloud(
        np.concatenate([cloud.xyz for cloud in clouds]),
        clouds[0].frame,
        {**fields, "point_source_id": numbers},
        ", ".join(cloud.source for cloud in clouds),
        _merged_notes(clouds),
        all(cloud.z_declared for cloud in clouds),
    )


def _field_like(example: Array, name: str, cloud: PointCloud) -> Array:
    values = cloud.fields.get(name)
    if values is not None and values.shape[1:] == example.shape[1:]:
        return values
    blank = np.zeros((len(cloud), *example.shape[1:]), example.dtype)
    return blank + np.nan if example.dtype.kind == "f" else blank


def _merged_notes(clouds: Sequence[PointCloud]) -> tuple[str, ...]:
    """Assumptions made of every file once, and other notes under their file's name."""
    shared = [
        note
        for note in clouds[0].notes
        if not note.startswith("Dropped") and all(note in cloud.notes for cloud in clouds)
    ]
    own = [f"{c.source}: {note}" for c in clouds for note in c.notes if note not in shared]
    return (*shared, *own)
