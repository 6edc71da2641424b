"""Time every feature, from the shell and from Python, beside its fastest peers.

Prints the tables of docs/benchmarks/speed.md. Needs the `bench` and `test` extras, and `pdal` and
`gmt` on the PATH. Each file in `timed/` is a part, with a docstring for its title and `run(bench)`.
"""

import argparse
import compileall
import os
import re
import sys
from importlib import import_module
from pathlib import Path

from timing import Bench

HERE = Path(__file__).resolve().parent
PARTS = sorted(path.stem for path in (HERE / "timed").glob("[a-z]*.py"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--large", action="store_true", help="add surveys of 15 million points")
    parser.add_argument("--huge", action="store_true", help="add the slowest, up to 100 million")
    parser.add_argument("--only", default="", metavar="TEXT", help="only rows that hold this text")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument("--scratch", type=Path, default=HERE.parent / "build" / "speed")
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data")
    options = vars(parser.parse_args())
    parts = options.pop("parts") or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is named {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if not options["cpu"]:  # every program chooses its own number of threads
        for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
            del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(HERE.parent / "src", quiet=2)  # as pip does when it installs
    bench = Bench(**options)
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    clock = "CPU" if bench.cpu else "Wall"
    bench.say(f"{clock} time on {os.cpu_count()} cores of {names[0] if names else 'a processor'}.")
    for name in parts:
        part = import_module(f"timed.{name}")
        title, _, method = part.__doc__.strip().partition("\n")
        bench.say(f"## {title.rstrip('.')}\n{method}".strip())
        part.run(bench)
    sys.exit(bench.failures > 0)


if __name__ == "__main__":
    main()
