"""The frame of `speed.py`: timing a command or a call in a process of its own, and the tables.

Every run starts in a new, empty folder, so outputs take relative names. Linux only.
"""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

MOST_RUNS, ENOUGH_SECONDS = 3, 2.5  # a case is repeated until it reaches either

# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def cells(self):
        seconds = self.seconds
        shown = (
            f"{1000 * seconds:.3g} ms" if seconds < 0.1 else f"{seconds:,.{1 + (seconds < 10)}f} s"
        )
        return [shown, f"{self.megabytes:,.0f} MB"]


class Command:
    """A whole process: start, imports, work and output."""

    def __init__(self, *arguments):
        self.arguments = [str(each) for each in arguments]

    def measure(self, bench):
        return _best(lambda: self._once(bench.cpu), bench.scratch)

    def _once(self, cpu):
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *self.arguments]
        done = subprocess.run(launch, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(self.arguments)}\n{done.stderr[-2000:]}")
        wall, used, megabytes = map(float, done.stdout.split())
        return Cost(used if cpu else wall, megabytes)


def python(*arguments):
    return Command(sys.executable, *arguments)


def leadline(*arguments):
    return Command(Path(sys.executable).with_name("leadline"), *arguments)


class Call:
    """A module-level function's own time, in a new process. Memory is that whole process's.

    `setup` is not timed: it takes the arguments, and gives the function's one argument. Let it
    import what a slow function needs, since that runs only once. The time is divided by `per`.
    """

    def __init__(self, function, *arguments, setup=None, per=1):
        self.function, self.arguments, self.setup, self.per = function, arguments, setup, per

    def measure(self, bench):
        return _apart(self._here, bench.cpu, bench.scratch)

    def _here(self, cpu, scratch):
        clock = time.process_time if cpu else time.perf_counter

        def once():
            arguments = [self.setup(*self.arguments)] if self.setup else self.arguments
            start = clock()
            self.function(*arguments)
            seconds = clock() - start
            peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
            return Cost(seconds / self.per, int(peak) / 1024)

        return _best(once, scratch)


class Bench:
    """What a part's `run` is given.

    Attributes:
        large, huge: whether to run the cases of about 15 million points, and of 100 million.
        data: the folder of public measurements, which may be absent.
    """

    def __init__(self, scratch, data, large=False, huge=False, cpu=False, only=""):
        self.scratch, self.data = scratch.resolve(), data.resolve()
        self.large, self.huge, self.cpu, self.only = large, huge, cpu, only
        self.failures, self._in_table = 0, False
        self.scratch.mkdir(parents=True, exist_ok=True)

    def input(self, name, make, *arguments):
        """The file or folder that `make(path, *arguments)` writes. It is kept for later runs."""
        if not (path := self.scratch / name).exists():
            with TemporaryDirectory(dir=self.scratch) as folder:
                _apart(make, Path(folder, name), *arguments)
                for made in sorted(Path(folder).iterdir(), key=lambda each: each.name == name):
                    made.replace(self.scratch / made.name)
        return path

    def compare(self, work, ours, peers=None):
        """Print a row for each peer, and give our `Cost`, or None if it failed or was left out."""
        if self.only not in work:
            return None
        if not self._in_table:
            self._row("Work", "Leadline", "Memory", "Peer", "Time", "Memory", "Speed-up")
            print("|---" * 7 + "|")
            self._in_table = True
        mine = self._measure(ours)
        start = [work, *_cells(mine)]
        for name, peer in (peers or {}).items():
            theirs = self._measure(peer)
            self._row(*start, name, *_cells(theirs), _speed_up(mine, theirs))
            start = [""] * 3
        if not peers:
            self._row(*start)
        return mine

    def say(self, text):
        """End the table with a paragraph or a heading."""
        print(f"\n{text}\n" if self._in_table else f"{text}\n", flush=True)
        self._in_table = False

    def _measure(self, case):
        try:
            return case.measure(self)
        except Exception as error:
            print(f"{type(error).__name__}: {error}", file=sys.stderr)
            self.failures += 1
            return None

    def _row(self, *cells):
        print("|", " | ".join(cells), "|", flush=True)


def _cells(cost):
    return cost.cells() if cost else ["failed", ""]


def _speed_up(mine, theirs):
    if not (mine and theirs):
        return ""
    ratio = theirs.seconds / mine.seconds
    return f"{ratio:.{1 + (ratio < 1)}f}×"


def _best(once, scratch):
    """The least time, and the first run's memory."""
    costs, start = [], time.perf_counter()
    while not costs or (len(costs) < MOST_RUNS and time.perf_counter() - start < ENOUGH_SECONDS):
        with TemporaryDirectory(dir=scratch) as folder:
            os.chdir(folder)
            try:
                costs.append(once())
            finally:
                os.chdir(scratch)
    return Cost(min(cost.seconds for cost in costs), costs[0].megabytes)


def _apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
