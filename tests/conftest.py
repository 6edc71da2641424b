import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from leadline.cli.app import main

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


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-quic", "--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def open_report(browser):
    """Open an HTML file in Chromium; fails on any console error or network request."""

    @contextmanager
    def opened(path):
        faults = []
        with browser.new_context(offline=True) as context:
            context.set_default_timeout(120_000)  # 3D views are drawn without a GPU
            page = context.new_page()
            page.on("console", lambda m: m.type == "error" and faults.append(m.text))
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("request", lambda r: r.url.startswith(("http", "ws")) and faults.append(r.url))
            page.goto(Path(path).as_uri())
            yield page
        assert faults == []

    return opened
