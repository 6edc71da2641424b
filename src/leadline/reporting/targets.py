"""The detection report: a plan, the list to review, and a sheet for each target."""

import json
import zlib
from collections import defaultdict
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from leadline.core.progress import Progress, silent
from leadline.core.targets import (
    GEOMETRIC_LABELS,
    LABELS,
    MAY_BE_ARTEFACT,
    MAY_BE_NOISE,
    Resurvey,
    Review,
    Target,
    Targets,
)
from leadline.detection.areas import Area, searched_for, square_metres
from leadline.detection.coverage import SOUNDINGS_ON_A_TIRE, Visibility
from leadline.detection.findings import Findings
from leadline.io.targets.cells import Reference, describe, shared_cells, tabulate
from leadline.io.text.writing import FORMULA
from leadline.reporting.digits import position
from leadline.reporting.page import Verdict, data_uri, write_page
from leadline.reporting.pictures import draw_pictures
from leadline.reporting.relief import DEEP_TO_SHALLOW, OBJECT_COLOUR, STRUCTURE_COLOUR
from leadline.reporting.searched import area_text, searched_text
from leadline.review.boulder_fields import BoulderField, fold
from leadline.review.depths import Reviewed
from leadline.review.history import Update, name_some

MOST_DOUBTFUL = 100  # soundings that the page shows over one target


def write_target_report(
    path: Path,
    findings: Findings,
    update: Update,
    areas: Sequence[Area],
    reference: Reference,
    progress: Progress = silent,
) -> None:
    """Write the page for a search, and for the list that followed from it."""
    points, targets, seen = findings.points, update.targets, square_metres(areas)
    patches, plans = draw_pictures(findings, update.reviewed, areas, progress)
    header, *lines = tabulate(targets, describe(targets, reference))
    data = {
        "header": header,
        "lines": lines,
        "checksum": zlib.crc32(json.dumps(lines).encode()),
        "evidence": [*map(_evidence, update.reviewed, patches)],
        "formula": FORMULA.pattern,
        "labels": (*LABELS, *GEOMETRIC_LABELS),
        "shared": shared_cells(targets.frame, reference),
        "metresPerUnit": targets.frame.metres_per_unit,
        "waterLevel": reference.water_level or 0,
        "areas": plans,
        "fields": [_describe_field(field, reference) for field in fold(targets)[1]],
    }
    write_page(
        path,
        "targets.html",
        title=f"Targets in {points.source}",
        verdict=_verdict(
            targets.standing(), reference, is_all_searched=set(+seen) == {Visibility.SEARCHED}
        ),
        inputs={"Survey": points.origins},
        data=data,
        scripts=_scripts(),
        frame=targets.frame,
        soundings=len(points),
        examined=int(findings.tiling.counts.sum()),
        extents={kind.name.lower(): area_text(seen[kind]) for kind in Visibility},
        cubes={side: area_text(area) for side, area in searched_for(areas).items()},
        searched=searched_text(areas),
        soundings_on_a_tire=SOUNDINGS_ON_A_TIRE,
        colours={"ramp": DEEP_TO_SHALLOW, "object": OBJECT_COLOUR, "structure": STRUCTURE_COLOUR},
        notes=[*update.notes, *_cautions(targets.standing())],
        method=[*points.notes, *findings.method],
    )


def _verdict(standing: Targets, reference: Reference, is_all_searched: bool) -> Verdict:
    objects = [target for target in standing if target.label != "structure"]
    finding = _finding(standing, objects, reference)
    finding += "" if is_all_searched else " The plan marks where small things could be missed."
    if not objects:
        action = "check on the plan that the survey covers all the bed that matters."
        return Verdict("clear" if is_all_searched and not standing else "caution", finding, action)

    action = "issue the waypoints and the sheets."
    if any(t.is_in_doubt or not (t.is_folded or t.review == Review.ACCEPTED) for t in objects):
        action = "review each target below, save the list, and run the command again with it."
    if any(target.resurvey == Resurvey.NOT_SEEN for target in objects):
        action += " Targets that were not seen may still be there; survey their places again."
    is_obstructed = any(target.label == "obstruction" for target in objects)
    return Verdict("danger" if is_obstructed else "caution", finding, action)


def _finding(standing: Targets, objects: list[Target], reference: Reference) -> str:
    """The count and the shoalest object, then any structure that is shoaler still."""

    def named(target: Target) -> str:
        depth = describe(Targets((target,)), reference)[0]["least_depth"]
        level = f"a least depth of {depth} m" if depth else f"its top at z = {target.z_top:.3f} m"
        where = position(standing.frame, *(target.top_xy or (target.x, target.y)))
        return f"{target.id} ({target.label}), has {level}, at {where}."

    count = f"{len(objects):,} objects are" if len(objects) > 1 else "1 object is"
    text = f"{count if objects else 'No object is'} listed on the bed."
    sounded = sorted((t for t in standing if t.has_depth), key=lambda target: -target.z_top)
    if shoalest := next((target for target in sounded if target.label != "structure"), None):
        text += f" The shoalest, {named(shoalest)}"
    if sounded and sounded[0] is not shoalest:
        text += f" The highest structure, {named(sounded[0])}"
    return text


def _cautions(standing: Targets) -> list[str]:
    """Sentences on the targets that need a closer look, rocks of fields included."""
    ids = defaultdict(list)
    for target in standing:
        if target.why_unnamed == MAY_BE_NOISE:
            ids["Shoal soundings that may be noise, but could be solid"].append(target.id)
        elif target.why_unnamed == MAY_BE_ARTEFACT:
            ids["A line that may be the survey's own error, but could be solid"].append(target.id)
        elif target.why_unnamed:
            ids[f"Soundings {target.why_unnamed}, so it may be man-made"].append(target.id)
        if target.is_in_doubt:
            ids["Doubtful soundings above the top, so it may be shoaler"].append(target.id)
    return [f"{what}: {name_some(names)}." for what, names in ids.items()]


def _evidence(reviewed: Reviewed, patch: dict[str, Any]) -> dict[str, Any]:
    """What the page knows of a target besides its row. Places are [x, y, z] in metres."""
    measured, xyz = reviewed.measured, reviewed.doubtful.xyz
    shown = np.linspace(0, len(xyz) - 1, min(len(xyz), MOST_DOUBTFUL)).round().astype(int)
    return {
        "patch": patch,
        "measuredTop": [measured.top_x, measured.top_y, measured.z_top]
        if measured.has_depth
        else None,
        "doubtful": xyz[shown].round(4).tolist(),
    }


def _describe_field(field: BoulderField, reference: Reference) -> dict[str, Any]:
    return {
        "name": field.name,
        "contents": field.contents,
        "shoalest": describe(Targets((field.shoalest,), field.rocks.frame), reference)[0],
        "tallest": max(rock.height for rock in field.rocks),
        "rings": [ring.round(2).tolist() for ring in field.outline()],
    }


def _scripts() -> dict[str, str]:
    """An import map that holds the page's modules, so that the report is one file."""
    folder = resources.files("leadline.reporting") / "templates" / "targets"
    files = (file for file in folder.iterdir() if file.name.endswith(".js"))
    return {file.name: data_uri(file.read_bytes(), "text/javascript") for file in files}
