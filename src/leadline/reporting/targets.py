"""The detection report: a plan, the list to review, and a sheet for each target."""

import json
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from leadline.core.cloud import Frame
from leadline.core.targets import LABELS, Findings, Targets
from leadline.detection.areas import Area
from leadline.detection.coverage import SOUNDINGS_ON_A_TIRE, Sight
from leadline.io.target_frames import describe_frame
from leadline.io.targets import FORMULA, Reference, describe, tabulate
from leadline.reporting.page import write_page
from leadline.reporting.patches import cut_patches
from leadline.reporting.relief import DEEP_TO_SHALLOW, OBJECT_COLOUR, STRUCTURE_COLOUR, draw_plan


def write_target_report(
    path: Path,
    findings: Findings,
    targets: Targets,
    areas: Sequence[Area],
    reference: Reference,
    notes: Sequence[str] = (),
) -> None:
    """Write the page.

    Args:
        targets: the findings' own targets, in order, then any that were carried over.
        notes: sentences that the reader should not miss.
    """
    cloud = findings.cloud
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
        "patches": cut_patches(findings, targets),
        "areas": [draw_plan(area) for area in areas],
    }
    square_metres: Counter[Sight] = Counter()
    for area in areas:
        square_metres.update(area.coverage.square_metres())
    write_page(
        path,
        "targets.html",
        title=f"Targets in {cloud.source}",
        data=data,
        rows=rows,
        is_resurvey="resurvey" in header,
        frame=_name_frame(targets.frame),
        datum=reference.datum(targets.frame),
        soundings=len(cloud),
        examined=int(findings.examined.sum()),
        square_metres={kind.name.lower(): square_metres[kind] for kind in Sight},
        soundings_on_a_tire=SOUNDINGS_ON_A_TIRE,
        colours={"ramp": DEEP_TO_SHALLOW, "object": OBJECT_COLOUR, "structure": STRUCTURE_COLOUR},
        notes=notes,
        method=[*cloud.notes, *findings.method],
    )


def _name_frame(frame: Frame) -> str:
    units = describe_frame(frame)["units"]
    return (
        f"{frame.crs.name if frame.crs else 'The survey’s own frame, with no CRS'}; x, y in {units}"
    )
