"""From soundings to everything that a chart shows."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import isfinite
from pathlib import Path
from typing import TypedDict, Unpack

import numpy as np
import shapely
from numpy.typing import ArrayLike

from leadline.charting.clearance import Clearance, check_clearance
from leadline.charting.contours import Contours, WaterBelow, draw_contours, water_by_level
from leadline.charting.design import Design, DesignGrid, read_design
from leadline.charting.gaps import WIDEST_GAP
from leadline.charting.seabed import Seabed, grid_seabed
from leadline.charting.sheet import Sheet, lay_out, select_soundings
from leadline.charting.spots import DOUBTFUL, Spot, list_obstructions
from leadline.charting.standards import UNCERTAINTY_FIELDS, Evidence, find_order, gather_evidence
from leadline.clouds.lines import LINE_FIELDS, LineOffset, compare_lines, judge_offsets
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.origin import Origin
from leadline.core.progress import Progress, part_of, silent
from leadline.core.stream import Stream, as_stream, extent_of
from leadline.core.threads import one_blas_thread
from leadline.io.boundaries import GivenArea, read_area
from leadline.io.datums import vertical_datum
from leadline.io.points.tides import survey_days
from leadline.surfaces.fit import FittedBed
from leadline.surfaces.overview import fit_whole, held_share
from leadline.tiles import Job

FIELDS = (*LINE_FIELDS, *UNCERTAINTY_FIELDS)  # of a cloud, those that a chart uses
FINEST_DETAIL = 0.6  # millimetres of paper


class ChartOptions(TypedDict, total=False):
    """The keyword arguments of `make_chart`. Lengths are metres, and None is the default.

    Attributes:
        design_depth: the depth required below chart datum.
        design: in its place, a GeoTIFF, BAG or ASCII grid of depths or elevations.
        boundary: where the design applies: GeoJSON, DXF, a table, a polygon or (n, 2) corners.
        side_slope: outside the boundary, the design rises 1 in this many.
        overdepth: the tolerance below the design.
        order: of IHO S-44: "exclusive", "special", "1a", "1b" or "2".
        shoreline: an area, given as `boundary` is, at whose edge the depth is 0.
        water_level: the survey's z at chart datum, if it is not 0.
        datum: the name of chart datum.
        datum_sigma: one sigma of the error that all soundings share, as of tide and draft.
        title: for the title block.
        paper: "A3", "A2", "A1", "A0" or "tabloid".
        interval: between contours.
        cell: of the grid.
        max_gap: the furthest that depths are interpolated from soundings.

    Examples:
        >>> berth = ChartOptions(design_depth=9.5, boundary="berth.dxf", order="special")
    """

    design_depth: float | None
    design: Path | str | None
    boundary: GivenArea | None
    side_slope: float | None
    overdepth: float | None
    order: str | None
    shoreline: GivenArea | None
    water_level: float | None
    datum: str | None
    datum_sigma: float | None
    title: str | None
    paper: str | None
    interval: float | None
    cell: float | None
    max_gap: float | None


@dataclass(frozen=True, eq=False)
class Chart:
    """A chart's content, in metres with z up. A depth is `level` less z.

    Attributes:
        level, datum: the z of chart datum, and its name.
        surveyed: the first and the last day of the survey, as far as they are known.
        soundings: the (n, 3) that are printed, shoalest first.
        set_aside: (n, 3) noise above the design or, without one, above every accepted sounding.
        water: the area and volume below each contour.
        offsets: between overlapping lines, worst first.
        clearance, evidence: None without a design, and without an order.
        inputs: the files that it was made from, by their parts.

    Examples:
        >>> chart = make_chart([(x / 4, y / 4, x / 40 - 9) for x in range(40) for y in range(40)])
        >>> round(chart.least_depth, 3), chart.sheet.scale
        (8.025, 40.0)
    """

    title: str
    level: float
    datum: str
    datum_sigma: float
    surveyed: tuple[date, ...]
    bed: FittedBed
    seabed: Seabed
    sheet: Sheet
    contours: Contours
    soundings: Array
    obstructions: tuple[Spot, ...]
    set_aside: Array
    water: list[WaterBelow]
    offsets: list[LineOffset]
    boundary: shapely.Geometry | None
    shore: shapely.Geometry | None
    clearance: Clearance | None
    evidence: Evidence | None
    inputs: dict[str, tuple[Origin, ...]]
    warnings: tuple[str, ...]

    @property
    def least_depth(self) -> float:
        """Of any accepted sounding."""
        return self.level - float(self.seabed.soundings[:, 2].max())

    @cached_property
    def is_dry(self) -> bool:
        """Whether the whole bed lies above the datum, so that the sheet shows heights."""
        return bool(self.bed.soundings[:, 2].min() > self.level)

    @property
    def high_spots(self) -> tuple[Spot, ...]:
        return self.clearance.high_spots if self.clearance else ()


@one_blas_thread
def make_chart(
    points: PointCloud | Stream | FittedBed | ArrayLike,
    progress: Progress = silent,
    *,
    job: Job | None = None,
    **options: Unpack[ChartOptions],
) -> Chart:
    """Chart a survey and, given a design, judge whether it is clear.

    Args:
        points: a cloud, a stream, an (n, 3) array in metres with z up, or a fitted bed.
        progress: is told the share that is done, and the step.
        job: where the tiles of a large survey are kept and run; by default, in memory.
        options: those of `ChartOptions`.

    Returns:
        The chart, which `leadline.write` writes to a folder.

    Examples:
        >>> bed = [(x / 4, y / 4, x / 40 - 9) for x in range(40) for y in range(40)]
        >>> make_chart(bed, design_depth=8.5).clearance.verdict
        'not clear'
    """
    check_options(options)
    level = options.get("water_level") or 0.0
    progress(0, "classifying")
    survey, bed = _fitted(points, job or Job(), part_of(progress, 0, 0.4))
    boundary, shore = (
        None if given is None else read_area(given, bed.frame, bed.bounds, islands=islands)
        for given, islands in ((options.get("boundary"), False), (options.get("shoreline"), True))
    )
    design, warnings = _design(options, bed, boundary, level)
    corners = [np.reshape(area.bounds, (2, 2)) for area in (boundary, shore) if area is not None]
    sheet = lay_out(extent_of(np.vstack([bed.bounds, *corners])), options.get("paper") or "A3")

    progress(0.4, "gridding")
    seabed = grid_seabed(bed, level, shore, options.get("cell"), options.get("max_gap"))
    sample = held_share(survey)
    offsets = compare_lines(sample, min(3 * bed.spacing, 2 * WIDEST_GAP))
    sigma, disagreement = judge_offsets(offsets, options.get("datum_sigma"))

    progress(0.8, "checking")
    clearance = check_clearance(design, bed, seabed, sigma) if design else None
    evidence = None
    if order := options.get("order"):
        evidence = gather_evidence(find_order(order), survey, bed, seabed, boundary, level, sigma)
    obstructions = list_obstructions(bed, seabed)
    hazards = (*(clearance.high_spots if clearance else ()), *obstructions)
    tops = np.reshape([spot.xyz for spot in hazards if spot.kind != DOUBTFUL], (-1, 3))
    contours = draw_contours(
        seabed, level, options.get("interval"), FINEST_DETAIL * sheet.millimetre
    )
    return Chart(
        options.get("title") or bed.source,
        level,
        options.get("datum") or _datum(bed, options.get("water_level")),
        sigma,
        survey_days(sample),
        bed,
        seabed,
        sheet,
        contours,
        select_soundings(seabed.soundings, tops, sheet),
        obstructions,
        np.vstack([_set_aside(chunk, seabed, design) for chunk in survey]),
        water_by_level(seabed, level, contours),
        offsets,
        boundary,
        shore,
        clearance,
        evidence,
        {"Survey": bed.origins, **_files(options)},
        (*warnings, *disagreement),
    )


def check_options(options: ChartOptions) -> None:
    """Refuse, before any long work, options that are unknown or make no sense together."""
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := options.keys() - ChartOptions.__optional_keys__:
        raise TypeError(f"{min(unknown)}: is not an option of a chart.")
    for name, value in given.items():
        is_signed = name in ("design_depth", "water_level")
        if isinstance(value, int | float) and not (isfinite(value) and (is_signed or value >= 0)):
            raise LeadlineError(
                f"`{name}=`: is {value:g}; give a {'positive ' * (not is_signed)}number."
            )
    designs = given.keys() & {"design", "design_depth"}
    if len(designs) > 1:
        raise LeadlineError("`design=`: is given with `design_depth=`; give one of them.")
    if not designs and (idle := given.keys() & {"side_slope", "overdepth"}):
        raise LeadlineError(f"`{min(idle)}=`: needs a design; give `design_depth=` or `design=`.")
    if order := options.get("order"):
        find_order(order)
    lay_out(np.eye(2), options.get("paper") or "A3")


def _fitted(
    points: PointCloud | Stream | FittedBed | ArrayLike, job: Job, progress: Progress
) -> tuple[Stream, FittedBed]:
    if isinstance(points, FittedBed):
        xyz = np.vstack([points.soundings, points.doubtful])
        return as_stream(PointCloud(xyz, origins=points.origins)), points
    survey = as_stream(points)
    return survey, fit_whole(survey, job, progress=progress)


def _design(
    options: ChartOptions, bed: FittedBed, area: shapely.Geometry | None, level: float
) -> tuple[Design | None, list[str]]:
    floor: float | DesignGrid
    warnings: list[str] = []
    usual = level - float(np.median(bed.soundings[:, 2]))
    if (path := options.get("design")) is not None:
        floor, warnings = read_design(path, bed, level)
        area = floor.outline() if area is None else area
    elif (depth := options.get("design_depth")) is None:
        return None, []
    elif depth * usual < 0 and abs(depth - usual) > 2:
        raise LeadlineError(
            f"`design_depth=`: is {depth:g} m, but the bed is about {abs(usual):.1f} m "
            f"{'below' if usual > 0 else 'above'} datum; give metres below datum, positive down, "
            "or the datum's height as `water_level=`."
        )
    else:
        floor = level - depth
    slope, overdepth = options.get("side_slope") or 0, options.get("overdepth") or 0
    return Design(floor, area, slope, overdepth), warnings


def _set_aside(cloud: PointCloud, seabed: Seabed, design: Design | None) -> Array:
    """Whatever lies above the chart was not accepted."""
    noise = cloud.xyz[~(cloud.xyz[:, 2] <= seabed.at(seabed.charted, cloud.xyz))]
    excess = design.excess(noise) if design else noise[:, 2] - seabed.soundings[:, 2].max()
    return noise[excess > 0]


def _datum(bed: FittedBed, level: float | None) -> str:
    own = vertical_datum(bed.frame)
    if level:
        return f"the level {level:g} m" + (f" on {own}" if own else " of the survey")
    return own or "survey zero"


def _files(options: ChartOptions) -> dict[str, tuple[Origin, ...]]:
    given = {name: options.get(name) for name in ("design", "boundary", "shoreline")}
    return {
        name.capitalize(): (Origin.of(path),)
        for name, path in given.items()
        if isinstance(path, Path | str)
    }
