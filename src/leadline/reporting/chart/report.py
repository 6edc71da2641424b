"""Writing a chart's folder, and its page."""

from pathlib import Path

from matplotlib.figure import Figure

from leadline.charting.chart import Chart
from leadline.charting.standards import Evidence
from leadline.io.staging import staged_folder
from leadline.reporting.chart import files, wording
from leadline.reporting.chart.sheet import as_pdf, draw_sheet
from leadline.reporting.figures import Picture, picture
from leadline.reporting.maps import Plan
from leadline.reporting.page import write_page

OUTPUTS = (
    *("report.html", "chart.pdf", "bed.tif", "bed.bag", "contours.geojson", "contours.dxf"),
    *("soundings.csv", "obstructions.csv", "levels.csv", "line-offsets.csv", "s44.tif"),
    *("clearance.csv", "high-spots.csv", "high-spots.gpx", "high-spots.dxf", "set-aside.csv"),
)
MOST_ROWS = 40


def write_chart(chart: Chart, folder: Path) -> list[str]:
    """Write those of the `OUTPUTS` that apply, and remove the rest. Returns notes on them."""
    notes = []
    if not files.has_degrees(chart):
        notes.append(
            "The survey is not tied to WGS 84, so contours.geojson is in its own coordinates and "
            "there is no GPX"
            + ("." if chart.bed.frame.crs else " or BAG; if it has a CRS, give `crs=`.")
        )
    with staged_folder(folder, [folder / name for name in OUTPUTS]) as scratch:
        files.write_grids(scratch, chart)
        files.write_tables(scratch, chart)
        files.write_geojson(scratch / "contours.geojson", chart)
        files.write_dxf(scratch / "contours.dxf", chart)
        sheet = draw_sheet(chart)
        (scratch / "chart.pdf").write_bytes(as_pdf(sheet, chart.title))
        _write_page(scratch / "report.html", chart, sheet, notes)
    return notes


def _write_page(path: Path, chart: Chart, sheet: Figure, notes: list[str]) -> None:
    write_page(
        path,
        "chart.html",
        title=f"Chart: {chart.title}",
        verdict=wording.verdict(chart),
        inputs=chart.inputs,
        chart=chart,
        frame=chart.bed.frame,
        sheet=picture(sheet.axes[0], f"The chart, at 1:{chart.sheet.scale:,.0f}"),
        plans=_evidence_plans(chart, chart.evidence) if chart.evidence else [],
        wording=wording,
        notes=(*chart.bed.notes, *notes),
        most=MOST_ROWS,
    )


def _evidence_plans(chart: Chart, evidence: Evidence) -> list[Picture]:
    """Each is coloured by its share of what the order allows."""
    shown = {
        "Vertical uncertainty": (
            evidence.uncertainty / evidence.allowed,
            "Share of that allowed",
            1.0,
        )
    }
    if evidence.order.cube:
        shown["Smallest cube that would be found"] = evidence.cube, "Side (m)", evidence.order.cube
    pictures = []
    for title, (values, label, allowed) in shown.items():
        plan = Plan(
            chart.bed.frame,
            chart.seabed.grid,
            values,
            label,
            colours="RdBu_r",
            limits=(0, 2 * allowed),
        )
        pictures.append(plan.close_up(title, chart.bed.bounds, chart.seabed.grid.cell))
    return pictures
