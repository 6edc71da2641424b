"""All that the detection report draws from the soundings, gathered in one pass over the tiles."""

from collections.abc import Sequence
from typing import Any

from leadline.core.arrays import Array
from leadline.core.progress import Progress
from leadline.detection.areas import Area
from leadline.detection.findings import Findings
from leadline.reporting.patches import Patches
from leadline.reporting.readout import add_degrees
from leadline.reporting.relief import Relief, draw_plan, picture_grids, relief_of
from leadline.review.depths import Reviewed
from leadline.tiles import Tile


def draw_pictures(
    findings: Findings, reviewed: Sequence[Reviewed], areas: Sequence[Area], progress: Progress
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Each target's patch and each area's plan. `reviewed` starts with the search's own."""
    patches, grids = Patches(findings, reviewed), picture_grids(areas)

    def draw(number: int, tile: Tile) -> tuple[dict[int, Array], Relief | None]:
        classes, panel = findings.classes[tile.rows], findings.panels[number]
        relief = (
            relief_of(tile, classes, panel, grids[number]) if panel and number in grids else None
        )
        return patches.cut(tile, classes), relief

    reliefs, count = {}, len(findings.tiling)
    for number, (words, relief) in enumerate(findings.tiling.visit(draw, range(count))):
        progress(number / count, "drawing the report")
        patches.add(words)
        if relief:
            reliefs[number] = relief
    plans = [draw_plan(area, [reliefs[number] for number in area.panels]) for area in areas]
    add_degrees(
        [panel["readout"] for plan in plans for panel in plan["panels"]], findings.targets.frame
    )
    return patches.for_page(), plans
