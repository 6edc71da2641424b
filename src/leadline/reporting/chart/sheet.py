"""The printed sheet: the map at its true scale, and the three panels of its title block."""

import textwrap
import warnings
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Polygon, Rectangle

import leadline
from leadline.charting.chart import Chart
from leadline.charting.sheet import MARGIN, PANEL
from leadline.core.shifts import horizontal_part
from leadline.io.units import unit_name
from leadline.reporting.chart import styles, wording
from leadline.reporting.chart.drawing import band_colours, draw_map
from leadline.reporting.page import today

_INCH, _POINT = 25.4, 25.4 / 72
_WIDTH = PANEL - 6  # of a panel's writing, in millimetres
_VERDICT_COLOURS = {"clear": "#17703b", "caution": "#9a6200", "danger": styles.DANGER}
_PDF: Any = {"pdf.fonttype": 42}


class _TitlePanel:
    """Written from the top down, in millimetres."""

    def __init__(self, axes: Axes) -> None:
        self.axes, self.y = axes, 0.0
        axes.set(xlim=(0, _WIDTH), ylim=(PANEL, 0))
        axes.set_axis_off()

    def write(
        self, text: str, size: float = 7.5, x: float = 0, most: int = 12, **style: Any
    ) -> None:
        letter = size * _POINT * (0.66 if style.get("weight") else 0.56)
        lines = textwrap.wrap(text, int((_WIDTH - x) / letter), max_lines=most, placeholder=" …")
        style = {
            "color": styles.INK,
            "va": "top",
            "parse_math": False,
            "linespacing": 1.25,
            **style,
        }
        self.axes.text(x, self.y, "\n".join(lines), size=size, **style)
        self.y += len(lines) * size * _POINT * 1.27 + 1.1

    def row(self, name: str, text: str, x: float, size: float) -> None:
        top = self.y
        self.write(name, size, color=styles.FAINT)
        self.y = top
        self.write(text, size, x, most=2)

    def rule(self) -> None:
        self.axes.plot([0, _WIDTH], [self.y] * 2, color=styles.INK, linewidth=0.8, clip_on=False)
        self.y += 2.5

    def note(self, x: float, y: float, text: str) -> None:
        self.axes.text(x, self.y + y, text, size=6.5, color=styles.INK, ha="center", va="top")


def draw_sheet(chart: Chart) -> Figure:
    sheet = chart.sheet
    figure = Figure(figsize=tuple(sheet.size / _INCH))

    def place(left: float, bottom: float, width: float, height: float) -> Axes:
        return figure.add_axes(
            tuple(np.array([left, bottom, width, height]) / np.tile(sheet.size, 2))
        )

    draw_map(place(MARGIN, MARGIN + PANEL * sheet.is_upright, *sheet.map_size), chart)
    for index, fill in enumerate((_title, _findings, _key)):
        left, bottom = sheet.size[0] - MARGIN - _WIDTH, sheet.size[1] - MARGIN - PANEL * (index + 1)
        if sheet.is_upright:
            left, bottom = MARGIN + (PANEL + 3) * index, MARGIN - 9
        panel = _TitlePanel(place(left, bottom, _WIDTH, PANEL))
        panel.rule()
        fill(panel, chart)
    return figure


def as_pdf(figure: Figure, title: str) -> bytes:
    content = BytesIO()
    with matplotlib.rc_context(_PDF), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format="pdf", metadata={"CreationDate": None, "Title": title})
    return content.getvalue()


def _title(panel: _TitlePanel, chart: Chart) -> None:
    frame, sheet = chart.bed.frame, chart.sheet
    panel.write(chart.title, 13 if len(chart.title) < 50 else 9, most=2, weight="bold")
    what = "Heights in metres above" if chart.is_dry else "Depths in metres below"
    panel.write(f"{what} {chart.datum}", 9, most=2, weight="bold")
    if any(origin.simulated for origin in chart.bed.origins):
        panel.write("SIMULATED DATA", 9, weight="bold", color=styles.DANGER)
    days = [str(day) for day in chart.surveyed]
    system = horizontal_part(frame.crs).name if frame.crs else "Local"
    facts = {
        "Scale": f"1:{sheet.scale:,.0f} on {sheet.paper}",
        "Grid": f"{system}, in {unit_name(frame.metres_per_unit)}",
        "Surveyed": " to ".join(days) or "date not stated",
        "Tide": "removed by table" if "Tide" in chart.inputs else "as in the soundings given",
        "Contours": f"every {chart.contours.interval:g} m",
        "Drawn": f"{today()}, Leadline {leadline.__version__}",
    }
    for name, fact in facts.items():
        panel.row(name, fact, 16, 7.5)
    panel.y += 5
    _scale_bar(panel, sheet.millimetre)
    tip = np.array([_WIDTH - 5, panel.y - 2])
    panel.axes.add_patch(
        Polygon(tip + np.array([(0, 0), (2.2, 8), (0, 6.3), (-2.2, 8)]), color=styles.INK, lw=0)
    )
    panel.note(tip[0], -5, "Grid N" if frame.crs else "+y")


def _scale_bar(panel: _TitlePanel, millimetre: float) -> None:
    lengths = np.array([1, 2, 4, 5]) * 10 ** np.floor(np.log10(60 * millimetre))
    length = lengths[lengths <= 60 * millimetre][-1]
    parts = 5 if length == lengths[-1] or length == lengths[0] else 4
    side = length / parts / millimetre
    for part in range(parts):
        colour = "white" if part % 2 else styles.INK
        box = Rectangle((1 + part * side, panel.y), side, 1.5, fc=colour, ec=styles.INK, lw=0.5)
        panel.axes.add_patch(box)
    panel.note(1, 2.5, "0")
    panel.note(1 + parts * side, 2.5, f"{length:g} m")


def _findings(panel: _TitlePanel, chart: Chart) -> None:
    verdict = wording.verdict(chart)
    if chart.clearance:
        colour = _VERDICT_COLOURS[verdict.level]
        panel.write(chart.clearance.verdict.upper(), 13, weight="bold", color=colour)
        panel.write(f"Design: {wording.design_text(chart, chart.clearance.design)}.")
    for text in (*wording.summary(chart), *chart.warnings):
        panel.write(text, 7)
    spots = chart.high_spots or chart.obstructions
    room = max(int((PANEL - panel.y - 9) / 4), 0)
    for spot in spots[:room]:
        x, y = (f"{value / chart.bed.frame.metres_per_unit:z.1f}" for value in spot.xyz[:2])
        panel.row(
            spot.name, f"{wording.level_text(chart, spot.z)}, {spot.kind}, at {x}, {y}", 8, 6.2
        )
    if len(spots) > room:
        panel.write(f"The report lists all {len(spots):,}.", 6.5)


def _key(panel: _TitlePanel, chart: Chart) -> None:
    levels, colours = band_colours(chart)
    side, every = (_WIDTH - 8) / len(colours), len(colours) // 7 + 1
    for index, colour in enumerate(colours):
        panel.axes.add_patch(
            Rectangle((4 + index * side, panel.y), side, 4, fc=colour, ec=styles.FAINT, lw=0.2)
        )
    for index in range(0, len(levels), every):
        panel.note(4 + index * side, 5, wording.contour_text(chart, levels[index]))
    panel.y += 10
    clearance, on_lines = chart.clearance, chart.seabed.on_lines
    areas = [
        (True, "Not surveyed", styles.UNSURVEYED),
        (
            clearance and clearance.unsurveyed and not on_lines,
            "Not surveyed, where the design applies",
            styles.GAP,
        ),
        (chart.high_spots, "Shoaler than the design", styles.ABOVE),
        (len(chart.bed.structure), "Wall or pile", styles.STRUCTURE),
    ]
    for _, name, style in (each for each in areas if each[0]):
        panel.axes.add_patch(Rectangle((0.3, panel.y - 0.3), 8, 3, **style))
        panel.write(name, 7, x=11)
    rings = [
        (chart.high_spots, "High spot, at its shoalest sounding", styles.HIGH_SPOT),
        (chart.obstructions, "Obstruction, at its shoalest sounding", styles.OBSTRUCTION),
    ]
    for _, name, style in (each for each in rings if each[0]):
        panel.axes.add_patch(FancyBboxPatch((2.5, panel.y + 0.8), 3.6, 0.6, "round,pad=1", **style))
        panel.write(name, 7, x=11)
    lines = [
        (
            chart.high_spots or chart.obstructions,
            "Either, without a figure. ? may be noise",
            {**styles.CROWDED, "color": styles.INK, "markevery": [10]},
        ),
        (chart.boundary is not None, "Boundary", styles.BOUNDARY),
        (on_lines, "Track; other depths are interpolated", styles.TRACK),
    ]
    for _, name, style in (each for each in lines if each[0]):
        panel.axes.plot(np.linspace(0.3, 8.3, 21), np.full(21, panel.y + 1.2), **style)
        panel.write(name, 7, x=11)
    panel.y += 1
    panel.write(
        "Figures are the shoalest soundings, rounded towards danger. Contours err on the shoal "
        "side. This is a survey plan, not an official chart.",
        6.5,
        color=styles.FAINT,
    )
    panel.y += 5
    panel.write("Checked by ______________________  Date ____________", 7)
