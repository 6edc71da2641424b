"""The writing on a chart's map, none of which overlaps. Positions are millimetres of paper."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from leadline.charting.chart import Chart
from leadline.charting.spots import DOUBTFUL, Spot
from leadline.core.arrays import Array
from leadline.reporting.chart import styles
from leadline.reporting.chart.wording import contour_text, depth_text

_LABEL_SPACING, _SHORTEST_LABELLED = 100.0, 25.0
_BOX = np.array([7.5, 3.2])  # the centres of two labels are at least this far apart, in x or in y
_MOST_NAMES, _MOST_LABELLED = 60, 70
_AROUND = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


class _Pen:
    """Writes centred text, and knows where it has."""

    def __init__(self, axes: Axes, millimetre: float) -> None:
        self.axes, self.millimetre, self.taken = axes, millimetre, np.empty((0, 2))

    def room(self, places: Array) -> Array:
        """For each place, its distance from the nearest writing, in which 1 is just enough."""
        return (np.abs(places[:, None] - self.taken) / _BOX).max(axis=2).min(axis=1, initial=9)

    def write(self, place: Array, text: str, **style: Any) -> None:
        self.taken = np.vstack([self.taken, place])
        x, y = place * self.millimetre
        self.axes.text(x, y, text, ha="center", va="center_baseline", zorder=6, **style)


def letter(axes: Axes, chart: Chart) -> None:
    """Soundings first, then the names of hazards, then contours' labels where there is room."""
    pen = _Pen(axes, chart.sheet.millimetre)
    hazards = {spot.xyz: (spot, styles.HIGH_SPOT) for spot in chart.high_spots}
    for spot in chart.obstructions:
        hazards.setdefault(spot.xyz, (spot, styles.OBSTRUCTION))
    decimals = 2 if chart.contours.interval <= 0.2 and not chart.is_dry else 1
    printed = [(x, y, z) for x, y, z in chart.soundings.tolist()]
    for xyz in printed:
        text = depth_text(chart.level - xyz[2], decimals).replace("-", "" if chart.is_dry else "−")
        ring = {"boxstyle": "round,pad=0.2,rounding_size=0.6"}
        box = ring | hazards[xyz][1] if xyz in hazards else None
        pen.write(np.array(xyz[:2]) / pen.millimetre, text, size=6.5, color=styles.INK, bbox=box)
    for number, (spot, ring) in enumerate(hazards.values()):
        if number < _MOST_NAMES or spot.kind == DOUBTFUL:
            _name(pen, spot, ring["edgecolor"], is_printed=spot.xyz in printed)
    for ring in styles.OBSTRUCTION, styles.HIGH_SPOT:
        rest = [xyz[:2] for xyz, (_, own) in hazards.items() if own is ring and xyz not in printed]
        axes.plot(*np.reshape(rest, (-1, 2)).T, color=ring["edgecolor"], zorder=5, **styles.CROWDED)
    contours = [(line, depth) for depth, lines in chart.contours.lines.items() for line in lines]
    for line, depth in sorted(contours, key=lambda each: -len(each[0]))[:_MOST_LABELLED]:
        _label_contour(pen, line, contour_text(chart, depth))


def _name(pen: _Pen, spot: Spot, colour: str, is_printed: bool) -> None:
    """In the nearest free place round a hazard, with a line to it unless that is plain."""
    at = np.array([spot.x, spot.y]) / pen.millimetre
    places = at + 1.01 * _BOX * np.vstack([_AROUND, _AROUND * (1, 2)])
    if len(free := np.flatnonzero(pen.room(places) >= 1)):
        name = spot.name + "?" * (spot.kind == DOUBTFUL)
        pen.write(places[free[0]], name, size=6, weight="bold", color=colour, bbox=styles.HALO)
        if not is_printed or free[0] > 3:
            ends = at + np.outer((0.4 * is_printed, 0.65), places[free[0]] - at)
            pen.axes.plot(*(ends * pen.millimetre).T, color=colour, linewidth=0.4, zorder=5)


def _label_contour(pen: _Pen, line: Array, text: str) -> None:
    style = {"size": 5.5, "style": "italic", "color": "#17506f", "bbox": styles.HALO}
    for places, angles in _runs(line / pen.millimetre):
        room = pen.room(places)
        if room[best := room.argmax()] >= 1.25:  # as it is turned, it needs more than a figure
            pen.write(places[best], text, rotation=angles[best], rotation_mode="anchor", **style)


def _runs(line: Array) -> Iterator[tuple[Array, Array]]:
    """For each stretch that wants a label: places a millimetre apart, and the line's angles."""
    along = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    if along[-1] < _SHORTEST_LABELLED:
        if (across := np.hypot(*(line[-1] - line[0]))) > _BOX[1]:  # as across a track: at its ends
            yield line[[0, -1]] + np.outer((-2.5, 2.5), line[-1] - line[0]) / across, np.zeros(2)
        return
    places = np.column_stack([np.interp(np.arange(along[-1]), along, axis) for axis in line.T])
    angles = (np.angle((places[4:] - places[:-4]) @ (1, 1j), deg=True) + 90) % 180 - 90
    for rows in np.array_split(np.arange(len(angles)), int(along[-1] // _LABEL_SPACING) + 1):
        yield places[2:-2][rows], angles[rows]
