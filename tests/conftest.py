import csv
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pypdf import PdfReader

from leadline.cli.app import main
from leadline.core.cloud import Frame, PointCloud
from leadline.core.targets import PointClass, Target, Targets
from leadline.detection.findings import Findings

SOURCE = Path(__file__).resolve().parents[1] / "src"
SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public measurements beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the public test files (../shared/data) are not beside this checkout")
    return SHARED_DATA


@pytest.fixture
def cli(capsys):
    """Run `leadline ARGUMENTS` in this process; gives .code, .out and .err."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run


@contextmanager
def _cluster(folder, workers, path=""):
    """A Dask scheduler and workers on loopback, each a process that its own command starts."""
    processes, record = [], folder / "scheduler.json"

    def start(*arguments):
        arguments += ("--host", "127.0.0.1", "--scheduler-file", record, "--no-dashboard")
        command = [sys.executable, "-m", "dask", *arguments, "--dashboard-address", "127.0.0.1:0"]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(SOURCE), str(path)])}
        with (folder / "dask.log").open("a") as log:
            processes.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=log))

    try:
        start("scheduler", "--port", "0")
        for _ in range(workers):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        while not (record.exists() and record.read_text().rstrip().endswith("\n}")):
            assert processes[0].poll() is None, (folder / "dask.log").read_text()
            time.sleep(0.05)
        yield SimpleNamespace(
            address=json.loads(record.read_text())["address"],
            scheduler=processes[0],
            workers=processes[1:],
        )
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def start_cluster(tmp_path_factory):
    """For a cluster that a test will harm: `with start_cluster(workers) as cluster`."""
    return lambda *arguments: _cluster(tmp_path_factory.mktemp("dask"), *arguments)


@pytest.fixture(scope="session")
def scheduler(start_cluster):
    """The address of a scheduler with two workers."""
    with start_cluster(2) as cluster:
        yield cluster.address


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def open_report(browser):
    """Open an HTML file in Chromium; fails on any console error or network request."""

    @contextmanager
    def opened(path):
        faults = []
        with browser.new_context(offline=True) as context:
            context.set_default_timeout(120_000)  # a busy machine is slow to draw
            page = context.new_page()
            page.on("console", lambda m: m.type == "error" and faults.append(m.text))
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("request", lambda r: r.url.startswith(("http", "ws")) and faults.append(r.url))
            page.goto(Path(path).as_uri())
            yield page
        assert faults == []

    return opened


@pytest.fixture
def check_report(open_report):
    """Check what every report to be signed must do, on screens and on paper; gives its text."""

    def check(path):
        with open_report(path) as page:
            for width, height in ((390, 844), (844, 390), (820, 1180)):
                page.set_viewport_size({"width": width, "height": height})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                assert page.locator("#verdict").bounding_box()["y"] < height / 2
            assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
            sheets = [each.extract_text() for each in PdfReader(BytesIO(page.pdf())).pages]
            for number, sheet in enumerate(sheets, 1):
                assert f"Page {number} of {len(sheets)}" in sheet
            return " ".join(page.inner_text("body").split())

    return check


@pytest.fixture(scope="session")
def survey():
    """Build the findings for a 12 m square of sloping bed with a tire at each of `tires`.

    The detector reports them in order, but for the indices in `missed`. `gap` is (x, y, radius).
    """

    def build(tires, *, missed=(), gap=None, origin=(0, 0), frame=None, source="quay.xyz", seed=0):
        rng = np.random.default_rng(seed)
        xy = rng.uniform(0, 12, (40_000, 2))
        if gap:
            xy = xy[np.hypot(*(xy - gap[:2]).T) > gap[2]]
        height, owner, rows = rng.normal(0, 0.01, len(xy)), np.full(len(xy), -1), []
        for number, (x, y) in enumerate(tires):
            on = abs(np.hypot(*(xy - (x, y)).T) - 0.25) < 0.1
            height[on] += 0.2
            if number not in missed:
                owner[on], bed = len(rows), 0.1 * x - 8
                place = (x + origin[0], y + origin[1], bed + 0.2, bed)
                name = f"T{len(rows) + 1:03d}"
                rows.append(Target(name, "tire", 0.9, *place, 0.7, 0.7, 0.2, 0, on.sum(), 0.02))
        frame = frame or Frame()
        xyz = np.column_stack([xy + origin, 0.1 * xy[:, 0] - 8 + height])
        classes = np.where(owner >= 0, PointClass.OBJECT, PointClass.BED).astype(np.uint8)
        cloud = PointCloud(xyz, frame, source=source)
        return Findings.of(cloud, Targets(tuple(rows), frame), classes, owner, height)

    return build


@pytest.fixture(scope="session")
def revise():
    """Change fields of the findings' targets: revise(findings, first_changes, second_changes)."""

    def apply(findings, *changes):
        rows = list(findings.targets)
        for number, change in enumerate(changes):
            rows[number] = replace(rows[number], **change)
        return replace(findings, targets=replace(findings.targets, rows=tuple(rows)))

    return apply


@pytest.fixture(scope="session")
def sheet():
    """Open and save a folder's list as a spreadsheet would; rows are keyed by ID."""

    def read(folder):
        with (folder / "targets.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    def write(folder, rows):
        with (folder / "targets.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, {name: 0 for row in rows.values() for name in row})
            writer.writeheader()
            writer.writerows(rows.values())

    def edit(folder, **changes):
        rows = read(folder)
        write(folder, rows | {name: rows.get(name, {}) | cells for name, cells in changes.items()})

    return SimpleNamespace(read=read, write=write, edit=edit)


@pytest.fixture(scope="session")
def with_mast():
    """Turn some of the findings' bed points into noise: one over the first target at each rise."""

    def apply(findings, rises):
        xyz, classes, first = (
            findings.cloud.xyz.copy(),
            findings.classes.copy(),
            findings.targets[0],
        )
        rows = np.flatnonzero(classes == PointClass.BED)[: len(rises)]
        xyz[rows] = [(first.x + 0.1 * n, first.y, first.z_top + up) for n, up in enumerate(rises)]
        classes[rows] = PointClass.HIGH_NOISE
        return Findings.of(
            replace(findings.cloud, xyz=xyz),
            findings.targets,
            classes,
            findings.owner,
            findings.height,
        )

    return apply
