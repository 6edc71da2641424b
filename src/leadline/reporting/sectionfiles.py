"""Sections as a table and as CAD drawings."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from leadline.change.sections import Section
from leadline.core.arrays import Array, groups
from leadline.core.cloud import Frame
from leadline.io.text.writing import write_csv

SECTION_FILES = ("sections.csv", "sections.dxf", "sections-3d.dxf")
_COLUMNS = ("section", "series", "kind", "distance", "offset", "x", "y", "z", "sigma")
_COLOURS = (5, 30, 3)  # AutoCAD's blue, orange and green, from the last series back


def write_sections(folder: Path, sections: Sequence[Section], frame: Frame) -> None:
    """Write `SECTION_FILES`.

    One drawing has the sections side by side, as distance and elevation in metres. The other has
    them in their places on the site.
    """
    unit = frame.metres_per_unit
    rows = (row for section in sections for row in _rows(section, unit))
    write_csv(folder / SECTION_FILES[0], _COLUMNS, rows)
    starts = np.cumsum([0, *(1.2 * section.along[-1] for section in sections)])

    def side_by_side(number: int, along: Array, xyz: Array) -> Array:
        return np.c_[starts[number] + along, xyz[:, 2]]

    _write_dxf(folder / SECTION_FILES[1], sections, side_by_side)
    _write_dxf(folder / SECTION_FILES[2], sections, lambda _, __, xyz: xyz / (unit, unit, 1))


def _rows(section: Section, unit: float) -> Iterator[list[object]]:
    def row(series: str, kind: str, sigma: float | None, *numbers: float) -> list[object]:
        return [section.line.name, series, kind, *(f"{each:z.4f}" for each in numbers), sigma]

    xy = section.line.at(section.along) / unit
    for name, z, sigma, seen in section.profiles:
        for at in np.flatnonzero(np.isfinite(z)):
            kind = "bed" if seen[at] else "interpolated"
            yield row(name, kind, float(sigma[at]), section.along[at], 0, *xy[at], z[at])
    for name, xyz in section.soundings.items():
        for numbers in np.column_stack([*section.line.locate(xyz), xyz / (unit, unit, 1)]).tolist():
            yield row(name, "sounding", None, *numbers)


def _write_dxf(
    path: Path, sections: Sequence[Section], place: Callable[[int, Array, Array], Array]
) -> None:
    """`place` turns a section's number, distances and (n, 3) positions into the drawing's."""
    from ezdxf.addons import r12writer

    with r12writer(path) as drawing:
        for number, section in enumerate(sections):
            line, along = section.line, section.along
            for count, (name, z, _, seen) in enumerate(section.profiles[::-1]):
                corners = place(number, along, np.c_[line.at(along), z]).round(4)
                for kind, stretch in _stretches(z, seen):
                    layer, colour = _layer(line.name, name, kind), _COLOURS[count % len(_COLOURS)]
                    drawing.add_polyline(corners[stretch].tolist(), False, layer, colour)
            for name, xyz in section.soundings.items():
                layer = _layer(line.name, name, "soundings")
                for point in place(number, line.locate(xyz)[0], xyz).round(4).tolist():
                    drawing.add_point(point, layer)
            heights = np.concatenate([profile.z for profile in section.profiles])
            top = np.nan_to_num(np.fmax.reduce(heights)) + along[-1] / 50
            (at,) = place(number, along[:1], np.c_[line.corners[:1], [top]]).tolist()
            title = _layer("Section", line.name).replace("_", " ")
            drawing.add_text(title, at, along[-1] / 50, layer="SECTION_NAMES")


def _stretches(z: Array, seen: Array) -> Iterator[tuple[str, slice]]:
    """Each unbroken run of stations that is all measured bed, or all interpolated."""
    drawn, measured = np.isfinite(z[1:] + z[:-1]), seen[1:] & seen[:-1]
    run = np.cumsum(np.diff(drawn + 2 * measured, prepend=0) != 0)
    for steps in groups(np.where(drawn, run, -1)):
        yield "bed" if measured[steps[0]] else "interpolated", slice(steps[0], steps[-1] + 2)


def _layer(*words: str) -> str:
    return re.sub(r"[^A-Z0-9]", "_", "_".join(words).upper())[:31]
