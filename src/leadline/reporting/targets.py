"""The detection report: a plan, the list to review, and a sheet for each target."""

import json
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leadline.core.cloud import Frame
from leadline.core.progress import Progress, silent
from leadline.core.targets import LABELS, Targets
from leadline.detection.areas import Area, square_metres
from leadline.detection.coverage import SOUNDINGS_ON_A_TIRE, Sight
from leadline.detection.search import Search
from leadline.io.targets.frames import describe_frame
from leadline.io.targets.lists import Reference, describe, tabulate
from leadline.io.text.writing import FORMULA
from leadline.reporting.page import write_page
from leadline.reporting.pictures import draw_pictures
from leadline.reporting.relief import DEEP_TO_SHALLOW, OBJECT_COLOUR, STRUCTURE_COLOUR
from leadline.review.boulder_fields import BoulderField, fold


def write_target_report(
    path: Path,
    search: Search,
    targets: Targets,
    areas: Sequence[Area],
    reference: Reference,
    notes: Sequence[str] = (),
    progress: Progress = silent,
) -> None:
    """Write the page.

    Args:
        targets: the search's own targets, in order, then any that were carried over.
        notes: sentences that the reader should not miss.
    """
    points, (single, fields) = search.points, fold(targets)
    unnamed = defaultdict(list)
    for target in single:
        if target.why_unnamed:
            unnamed[target.why_unnamed].append(target.id)
    patches, plans = draw_pictures(search, targets, areas, progress)
    rows = describe(targets, reference)
    header, *lines = tabulate(targets, rows)
    data = {
        "header": header,
        "lines": lines,
        "formula": FORMULA.pattern,
        "key": f"leadline-{zlib.crc32(json.dumps(lines).encode()):08x}",
        "labels": LABELS,
        "hasCrs": targets.frame.crs is not None,
        "metresPerUnit": targets.frame.metres_per_unit,
        "patches": patches,
        "areas": plans,
        "folded": [int(target.is_folded) for target in targets],
        "fields": [_describe_field(field, reference) for field in fields],
    }
    seen = square_metres(areas)
    write_page(
        path,
        "targets.html",
        title=f"Targets in {points.source}",
        data=data,
        rows=rows,
        is_resurvey="resurvey" in header,
        frame=_name_frame(targets.frame),
        datum=reference.datum(targets.frame),
        soundings=len(points),
        examined=int(search.tiling.counts.sum()),
        square_metres={kind.name.lower(): seen[kind] for kind in Sight},
        soundings_on_a_tire=SOUNDINGS_ON_A_TIRE,
        colours={"ramp": DEEP_TO_SHALLOW, "object": OBJECT_COLOUR, "structure": STRUCTURE_COLOUR},
        notes=notes,
        unnamed=unnamed,
        method=[*points.notes, *search.method],
    )


def _describe_field(field: BoulderField, reference: Reference) -> dict[str, Any]:
    return {
        "name": field.name,
        "contents": field.contents,
        "shoalest": describe(Targets((field.shoalest,), field.rocks.frame), reference)[0],
        "tallest": max(rock.height for rock in field.rocks),
        "rings": [ring.round(2).tolist() for ring in field.outline()],
    }


def _name_frame(frame: Frame) -> str:
    units = describe_frame(frame)["units"]
    return (
        f"{frame.crs.name if frame.crs else 'The survey’s own frame, with no CRS'}; x, y in {units}"
    )
