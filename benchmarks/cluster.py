"""What a tile costs on a Dask cluster of 1, 2 and 4 workers, all on this machine's loopback.

python benchmarks/cluster.py [--scratch FOLDER]

`surface` gets 4 million simulated soundings, and `detect` 6 million points of tripod stations.
CPU time and bytes do not depend on how many cores the workers have to share. Linux only.
"""

import argparse
import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import psutil
from distributed import Client
from timed.detect import SIDE, block, write_harbour, write_station
from timed.surface import write_survey

from leadline.tiles.cluster import Cluster
from leadline.workflows import detect, surface

JOBS = {
    "surface": lambda path, out, **more: surface(path, out / "bed.tif", **more),
    "detect": lambda path, out, **more: detect(path, out / "targets", **more),
}


@contextmanager
def cluster(folder, count):
    """The scheduler's address, its process, and the workers', which have loaded Leadline."""
    record = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            arguments += ("--host", "127.0.0.1", "--scheduler-file", record, "--no-dashboard")
            command = [sys.executable, "-m", "dask", *arguments]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(psutil.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", folder]
        options += [f"--preload=leadline.workflows._{job}" for job in JOBS]
        workers = [start("worker", *options) for _ in range(count)]
        with Client(scheduler_file=str(record)) as client:
            client.wait_for_workers(count, timeout=300)
        yield json.loads(record.read_text())["address"], scheduler, workers


def used(scheduler, workers):
    """CPU seconds here, on the scheduler and on the workers; then megabytes that they moved."""
    cpu = [sum(sum(each.cpu_times()[:2]) for each in group) for group in ([scheduler], workers)]
    counters = [worker.io_counters() for worker in workers]
    files = np.sum([(each.read_chars, each.write_chars) for each in counters], axis=0)
    network = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    return np.array([time.process_time(), *cpu, *files / 1e6, network / 1e6])


def main(scratch):
    print("| Job | Workers | Tiles | Your CPU | Scheduler's | Workers' | Read | Written | Sent |")
    print("|---" * 9 + "|")
    with TemporaryDirectory(dir=scratch) as name:
        write_survey(Path(name, "surface.laz"), 4_000_000)
        write_station(station := Path(name, "station.laz"), SIDE, 0.111)
        write_harbour(Path(name, "detect.laz"), station, block(4, 1))
        for count in (1, 2, 4):
            (folder := Path(name, str(count))).mkdir()
            with cluster(folder, count) as (address, *processes):
                for job, work in JOBS.items():
                    spy = patch.object(Cluster, "submit", autospec=True, side_effect=Cluster.submit)
                    with spy as submit:
                        before = used(*processes)
                        work(Path(name, f"{job}.laz"), folder, scheduler=address)
                    tiles = len({id(call.args[-1]) for call in submit.call_args_list})
                    each = (used(*processes) - before) / tiles
                    cells = [*(f"{s:.2f} s" for s in each[:3]), *(f"{n:.1f} MB" for n in each[3:])]
                    print(f"| `{job}` | {count} | {tiles} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path)
    main(**vars(parser.parse_args()))
