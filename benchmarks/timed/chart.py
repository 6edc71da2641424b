"""Charting a berth.

The simulated dunes of the gridding cases are judged against a design depth that cuts their crests,
with evidence for the Special Order. The command writes every file, the PDF and the page included.
"""

from timed.surface import write_survey
from timing import Call
from timing import leadline as cli

import leadline

DEPTH = -0.3  # the dunes stand about zero
DESIGN = "--z-up", "--design-depth", DEPTH, "--order", "special"


def loaded(path):
    return leadline.charting.make_chart, leadline.read(path)


def make(given):
    given[0](given[1], design_depth=DEPTH, order="special")


def run(bench):
    for title, count in (("100,000", 100_000), ("1M", 1_000_000)):
        survey = bench.input(f"dunes-{count}.xyz", write_survey, count)
        bench.compare(f"`make_chart`, {title} soundings", Call(make, survey, setup=loaded))
        bench.compare(
            f"`leadline chart`, {title}, text", cli("chart", survey, "-o", "out", *DESIGN)
        )
    if bench.huge:
        survey = bench.input("dunes-15M.laz", write_survey, 15_000_000)
        bench.compare("`leadline chart`, 15M, LAZ", cli("chart", survey, "-o", "out", *DESIGN))
