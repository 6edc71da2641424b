"""Sections through a bed, told apart by line as well as by colour."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from leadline.change.sections import Profile, Section
from leadline.core.arrays import Array
from leadline.core.surface import Z95
from leadline.reporting.figures import Picture, legend_below, new_axes, picture

LEVEL_STYLES: dict[str, Any] = {
    name: {"color": "#b3261e", "linestyle": style, "linewidth": width, "label": name.capitalize()}
    for name, style, width in (("footing", "-", 2.5), ("trigger", "--", 1.2))
}
# Colour and width, latest first.
_BEDS = (("#08415c", 1.9), ("#d08a2e", 1.1), ("#7fb069", 1.1), ("#8e6bb8", 1.1), ("#8c8c8c", 1.1))
_MARKS = (("#08415c", "."), ("#d08a2e", "+"))
_MOST_DRAWN = 1_500  # soundings of one survey; past it they are drawn as an image


class CutPier(NamedTuple):
    """A pier that a section cuts between two distances, with its own levels."""

    name: str
    start: float
    end: float
    footing: float | None = None
    trigger: float | None = None


def section_picture(section: Section, solids: Sequence[CutPier] = ()) -> Picture:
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
    solids: Sequence[CutPier] = (),
    soundings: Mapping[str, Array] | None = None,
) -> Picture:
    """Beds with their 95% bands at distances `along` in metres. The last is drawn boldest.

    `soundings` has (n, 2) distances and elevations under each survey's name.
    """
    axes = new_axes(title, left=0.85, below=1.05 if soundings or len(profiles) > 2 else 0.85)
    for (name, placed), (colour, marker) in zip([*(soundings or {}).items()][::-1], cycle(_MARKS)):
        marks = axes.plot(*placed.T, marker, color=colour, ms=4, mew=0.6, alpha=0.6)[0]
        marks.set(label=f"{name} soundings", rasterized=len(placed) > _MOST_DRAWN)
    for (name, z, sigma, seen), (colour, width) in zip(profiles[::-1], cycle(_BEDS)):
        axes.fill_between(along, z - Z95 * sigma, z + Z95 * sigma, color=colour, alpha=0.2, lw=0)
        axes.plot(along, z, ":", color=colour, linewidth=1)
        axes.plot(along, np.where(seen, z, np.nan), color=colour, linewidth=width, label=name)
    _draw_piers(axes, solids, reach=0.06 * np.ptp(along))
    axes.set(xlabel="Distance (m)", ylabel="Elevation (m)", xmargin=0, ymargin=0.12)
    axes.update_datalim([(along[0], 0), (along[-1], 0)], updatey=False)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=5)
    legend_below(axes, columns=3 if soundings else 4)
    return picture(axes)


def _draw_piers(axes: Axes, piers: Sequence[CutPier], reach: float) -> None:
    """Each pier with its name, and its levels out to `reach` metres on each side."""
    name_style: Any = {"ha": "center", "va": "top", "size": 9, "parse_math": False}
    for pier in piers:
        axes.axvspan(pier.start, pier.end, color="0.75", linewidth=0)
        middle = (pier.start + pier.end) / 2
        axes.text(middle, 0.98, pier.name, transform=axes.get_xaxis_transform(), **name_style)
    for name, style in LEVEL_STYLES.items():
        if given := [pier for pier in piers if getattr(pier, name) is not None]:
            x = np.ravel([(pier.start - reach, pier.end + reach, np.nan) for pier in given])
            z = np.repeat([getattr(pier, name) for pier in given], 3)
            axes.plot(x, z, **style)
