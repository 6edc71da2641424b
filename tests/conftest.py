import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import pytest
from pypdf import PdfReader

from leadline.cli.app import main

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
