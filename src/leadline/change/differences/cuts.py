"""Sections through both surveys."""

from collections.abc import Sequence

import numpy as np

from leadline.change.differences.epochs import Epoch
from leadline.change.differences.volumes import Region
from leadline.change.sections import Profile, Section, SectionLine, soundings_near
from leadline.core.arrays import Array
from leadline.surfaces.neighbours import plan_tree

_NEIGHBOURS = 24
_BEYOND = 0.3  # of a region's size


def lines_through(regions: Sequence[Region], sparser: Epoch, bounds: Array) -> list[SectionLine]:
    """Through the largest region's greatest change, or else the middle of the surveys.

    One follows the survey line there. Without such lines, two run eastwards and northwards.
    """
    centre = bounds.mean(axis=0)
    if regions:
        centre, box = np.array([regions[0].x, regions[0].y]), np.reshape(regions[0].box, (2, 2))
        spare = _BEYOND * np.ptp(box, axis=0).min() + 3 * sparser.pitch
        bounds = (box + np.array([[-spare], [spare]])).clip(*bounds)
    sample = sparser.sample
    near = sample[plan_tree(sample).query(centre, min(_NEIGHBOURS, len(sample)))[1], :2]
    ways = np.eye(2)
    if sparser.on_lines:
        centre, way = near.mean(axis=0), np.linalg.svd(near - near.mean(axis=0))[2][0]
        ways = way[None] * np.sign(way[np.abs(way).argmax()])
    elif not regions:
        centre = near[0]
    return [
        SectionLine(name, _across(bounds, centre.clip(*bounds), way))
        for name, way in zip("AB", ways, strict=False)
    ]


def cut(lines: Sequence[SectionLine], before: Epoch, after: Epoch) -> tuple[Section, ...]:
    """Both surveys as they were sounded, with nothing left out or moved."""
    epochs, reach = {"Before": before, "After": after}, max(before.pitch, after.pitch)
    near = {name: soundings_near(lines, each.points, reach) for name, each in epochs.items()}
    sections = []
    for number, line in enumerate(lines):
        soundings = {name: found[number] for name, found in near.items()}
        fewest = min(map(len, soundings.values()))
        step = 2 * line.chainage[-1] / max(fewest, 1)
        along = line.stations(min(step, reach))
        profiles = tuple(
            Profile.of(name, epoch.scan, line.at(along))
            if epoch.scan
            else Profile.through(name, line, along, soundings[name])
            for name, epoch in epochs.items()
        )
        sections.append(Section(line, along, profiles, soundings, reach))
    return tuple(sections)


def _across(bounds: Array, through: Array, way: Array) -> Array:
    """The ends of a line through a place in a box."""
    ends = np.sort((bounds - through)[:, way != 0] / way[way != 0], axis=0)
    return through + np.outer([ends[0].max(), ends[1].min()], way)
