from contextlib import contextmanager

import pytest

import leadline


@pytest.fixture
def report(open_report, tmp_path):
    """Deliver findings to `tmp_path`, and open their report."""

    @contextmanager
    def opened(findings, **options):
        leadline.deliver(findings, tmp_path, **options)
        with open_report(tmp_path / "report.html") as page:
            page.on("dialog", lambda dialog: dialog.accept())
            page.wait_for_selector("[data-ready]")
            yield page

    return opened


@pytest.fixture
def save(tmp_path):
    """Save the list from a report; gives the file."""

    def saved(page, path=tmp_path / "saved.csv"):
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(path)
        return path

    return saved
