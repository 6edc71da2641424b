"""Start-up."""

from timing import leadline, python


def run(bench):
    numpy = {"`import numpy`": python("-c", "import numpy")}
    bench.compare("`import leadline`", python("-c", "import leadline"), numpy)
    bench.compare("`leadline --help`", leadline("--help"), numpy)
