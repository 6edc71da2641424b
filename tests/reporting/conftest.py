import csv
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import leadline
from leadline.core.cloud import Frame, PointCloud
from leadline.core.targets import Findings, PointClass, Target, Targets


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
        examined = np.ones(len(xyz), bool)
        return Findings(cloud, Targets(tuple(rows), frame), classes, owner, height, examined)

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
        return replace(findings, cloud=replace(findings.cloud, xyz=xyz), classes=classes)

    return apply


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
