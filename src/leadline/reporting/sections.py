"""Sections through a bed, told apart by line as well as by colour."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from leadline.change.sections import Profile, Section
from leadline.core.arrays import Array
from leadline.core.surface import Z95
from leadline.reporting.figures import Picture, legend_below, new_axes, picture

_BEDS = (("#08415c", 1.9), ("#d08a2e", 1.1), ("#7fb069", 1.1))  # colour and width, latest first
_MARKS = (("#08415c", "."), ("#d08a2e", "+"))
_MOST_DRAWN = 1_500  # soundings of one survey; past it they are drawn as an image


class Solid(NamedTuple):
    """A pier that a section cuts between two distances, with its own levels."""

    name: str
    start: float
    end: float
    footing: float | None = None
    trigger: float | None = None


def section_picture(section: Section, solids: Sequence[Solid] = ()) -> Picture:
    """A section's beds, over every one of its soundings."""
    line = section.line
    placed = {
        name: np.c_[line.locate(xyz)[0], xyz[:, 2]] for name, xyz in section.soundings.items()
    }
    return draw_section(f"Section {line.name}", section.along, section.profiles, solids, placed)


def draw_section(
    title: str,
    along: Array,
    profiles: Sequence[Profile],
    solids: Sequence[Solid] = (),
    soundings: Mapping[str, Array] | None = None,
) -> Picture:
    """Beds with their 95% bands at distances `along` in metres. The last is drawn boldest.

    `soundings` has (n, 2) distances and elevations under each survey's name.
    """
    axes = new_axes(title, left=0.85, below=1.05 if soundings else 0.85)
    for (name, placed), (colour, marker) in zip([*(soundings or {}).items()][::-1], cycle(_MARKS)):
        marks = axes.plot(*placed.T, marker, color=colour, ms=3, mew=0.5, alpha=0.55)[0]
        marks.set(label=f"{name} soundings", rasterized=len(placed) > _MOST_DRAWN)
    for (name, z, sigma, seen), (colour, width) in zip(profiles[::-1], cycle(_BEDS)):
        axes.fill_between(along, z - Z95 * sigma, z + Z95 * sigma, color=colour, alpha=0.2, lw=0)
        axes.plot(along, z, ":", color=colour, linewidth=1)
        axes.plot(along, np.where(seen, z, np.nan), color=colour, linewidth=width, label=name)
    named, reach = set(), 0.06 * np.ptp(along)
    for solid in solids:
        axes.axvspan(solid.start, solid.end, color="0.75", linewidth=0)
        top = ((solid.start + solid.end) / 2, 0.98)
        where = axes.get_xaxis_transform()
        axes.text(
            *top, solid.name, transform=where, ha="center", va="top", size=9, parse_math=False
        )
        levels = (("Footing", solid.footing, "-", 2.5), ("Trigger", solid.trigger, "--", 1.2))
        for name, level, style, width in levels:
            if level is not None:
                ends, label = (
                    (solid.start - reach, solid.end + reach),
                    None if name in named else name,
                )
                axes.plot(ends, (level, level), style, color="#b3261e", lw=width, label=label)
                named.add(name)
    axes.set(xlabel="Distance (m)", ylabel="Elevation (m)", xmargin=0, ymargin=0.12)
    axes.update_datalim([(along[0], 0), (along[-1], 0)], updatey=False)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=5)
    legend_below(axes, columns=3 if soundings else 4)
    return picture(axes)
