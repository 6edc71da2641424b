"""Charting a berth.

The simulated dunes of the gridding cases are judged against a design depth that cuts their crests,
with evidence for the Special Order. The command writes every file, the PDF and the page included.
"""

import numpy as np
from timed.surface import write_survey
from timing import leadline as cli

import leadline


def run(bench):
    for title, count in (("100,000", 100_000), ("1M", 1_000_000)):
        survey = bench.input(f"dunes-{count}.xyz", write_survey, count)
        depth = -np.quantile(leadline.read(survey).xyz[:, 2], 0.98)
        design = "--design-depth", f"{depth:.2f}", "--order", "special"
        bench.compare(
            f"`leadline chart`, {title}, text", cli("chart", survey, "-o", "out", *design)
        )
