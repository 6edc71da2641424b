"""What a chart says in words and figures. Depths are rounded towards danger."""

import math

from leadline.charting.chart import Chart
from leadline.charting.clearance import Clearance
from leadline.charting.design import Design, DesignGrid
from leadline.charting.spots import DOUBTFUL
from leadline.reporting.digits import interval, number, percent, position
from leadline.reporting.page import Verdict


def depth_text(depth: float, decimals: int = 2) -> str:
    """Never deeper than the depth itself.

    >>> depth_text(8.279), depth_text(8.2, 1), depth_text(-0.21, 1)
    ('8.27', '8.2', '-0.3')
    """
    return f"{math.floor(depth * 10**decimals + 1e-6) / 10**decimals:z.{decimals}f}"


def rise_text(height: float, decimals: int = 2) -> str:
    """Never lower than the height itself."""
    return f"{-float(depth_text(-height, decimals)):z.{decimals}f}"


def contour_text(chart: Chart, depth: float) -> str:
    return f"{-depth if chart.is_dry else depth:zg}"


def level_text(chart: Chart, z: float) -> str:
    """Such as "8.27 m deep"."""
    text = depth_text(chart.level - z)
    return f"{text[1:]} m above datum" if text.startswith("-") else f"{text} m deep"


def design_text(chart: Chart, design: Design) -> str:
    parts = ["a grid" if isinstance(design.floor, DesignGrid) else level_text(chart, design.floor)]
    parts += [f"side slopes of 1 in {design.side_slope:g}"] * bool(design.side_slope)
    parts += [f"overdepth {design.overdepth:g} m"] * bool(design.overdepth)
    return ", ".join(parts)


def verdict(chart: Chart) -> Verdict:
    if chart.clearance is not None:
        return _clearance_verdict(chart, chart.clearance)
    x, y, z = chart.seabed.soundings[chart.seabed.soundings[:, 2].argmax()]
    finding = (
        f"The shoalest sounding is {level_text(chart, z)}, at {position(chart.bed.frame, x, y)}. "
        f"The chart lists {_count(len(chart.obstructions), 'obstruction')}."
    )
    if count := len(chart.set_aside):
        finding += f" Set aside {_count(count, 'shoaler sounding')} as noise, in set-aside.csv."
    if chart.seabed.on_lines:
        finding += " Depths between the tracks are interpolated, and hazards may lie there."
    return Verdict("caution", finding, "no clearance was judged; for that, give a design depth.")


def evidence_text(chart: Chart) -> str:
    """One sentence on the order of IHO S-44, or none."""
    if (evidence := chart.evidence) is None:
        return ""
    share = f"{percent(evidence.within)} of the sounded cells"
    text = f"S-44 {evidence.order.name}: vertical uncertainty passes in {share}"
    if evidence.detected is None:
        return f"{text}."
    cube = f"a {evidence.order.cube:g} m cube would have been found"
    return f"{text}, and {cube} in {percent(evidence.detected)} of the area."


def summary(chart: Chart) -> list[str]:
    """The findings, for the sheet and the terminal."""
    lines = [verdict(chart).finding, evidence_text(chart)]
    if chart.clearance and chart.clearance.design.overdepth:
        lines.insert(1, f"The overdepth holds {interval(chart.clearance.overdepth)} m³.")
    for water in (each for each in chart.water if each.depth == 0 and chart.shore is not None):
        lines.append(
            f"Charted water covers {number(water.area)} m² and holds {number(water.volume)} m³."
        )
    return list(filter(None, lines))


def _clearance_verdict(chart: Chart, clearance: Clearance) -> Verdict:
    solid = [spot for spot in clearance.high_spots if spot.kind != DOUBTFUL]
    doubts, actions = [], []
    if clearance.unsurveyed or not clearance.area:
        share = percent(clearance.unsurveyed / clearance.area if clearance.area else 1)
        lack = "is not fully surveyed"
        if isinstance(clearance.design.floor, DesignGrid) and "Boundary" in chart.inputs:
            lack += ", or lies outside the design"
        doubts.append(f"{number(clearance.unsurveyed)} m² ({share}) {lack}.")
        actions.append("survey the gaps with full coverage")
        actions += ["give the berth's boundary"] * (chart.boundary is None)
    if unsure := len(clearance.high_spots) - len(solid):
        doubts.append(f"Noise above the design could be solid at {_count(unsure, 'place')}.")
        actions.append("sound the doubtful places again")
    if count := len(chart.set_aside):
        doubts.append(f"Set aside {_count(count, 'sounding')} above the design as noise.")
        actions.append("look through set-aside.csv")
    if solid:
        finding = (
            f"Not clear: {_count(len(solid), 'high spot')}. The shoalest, {solid[0].name}, is "
            f"{level_text(chart, solid[0].z)}, {rise_text(solid[0].height)} m above the design. "
            f"Volume above the design: {interval(clearance.above_design)} m³."
        )
        steps = "; ".join(["remove the high spots and sound them again", *actions])
        return Verdict("danger", " ".join([finding, *doubts]), f"{steps}.")
    if clearance.verdict == "not shown":
        finding = "Clearance is not shown, although no accepted sounding is above the design."
        return Verdict("caution", " ".join([finding, *doubts]), f"{'; '.join(actions)}.")
    finding = (
        f"Clear: all {number(clearance.area)} m² was surveyed, with no gap wider than "
        f"{chart.seabed.widest_gap:.2g} m. Every accepted sounding is at least "
        f"{depth_text(clearance.margin)} m below the design."
    )
    steps = "; ".join([*actions, "check the datum, tide and draft before signing"])
    return Verdict("caution" if doubts else "clear", " ".join([finding, *doubts]), f"{steps}.")


def _count(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
