"""Remake the gallery's images: `python docs/gallery.py RIVER.xyz BAY.laz DEEPER.csv`.

The surveys are those that docs/gallery.md names. Needs the `test` extra, and Chromium on the PATH.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

IMAGES = Path(__file__).resolve().parent / "images"
PIER = (82136.0, 530184.0)
# Each image's command, and how many pixels of its report to keep.
REPORTS = {
    "targets": ("detect river.xyz --z-up --water-level 380", 1000),
    "scour": ("scour after.xyz --z-up --pile {} {} 1 --trigger 371.8".format(*PIER), 1250),
    "change": ("change before.xyz after.xyz --z-up", 1250),
    "scan": ("scan --simulate hole --tolerance 0.002", 1150),
}
BERTH = "x,y\n-25,-25\n-5,-25\n-9,2\n-23,2\n"
CHARTS = {
    "river": "--z-up --water-level 380 --title River",
    "bay": "--design-depth 10.1 --boundary berth.csv --overdepth 0.3 --order special",
    "track": "--columns lat,lon,depth,temperature,time",
}


def write_surveys(river, folder):
    """Deal the soundings into two surveys, and cut a hole round a pier into the second."""
    shutil.copyfile(river, folder / "river.xyz")
    before, after = np.array_split(np.random.default_rng(0).permutation(np.loadtxt(river)), 2)
    away = np.hypot(*(after[:, :2] - PIER).T)
    after[:, 2] -= np.clip(1.5 - 0.55 * away, 0, None)
    np.savetxt(folder / "before.xyz", before, "%.3f")
    np.savetxt(folder / "after.xyz", after[away > 0.5], "%.3f")


def draw_charts(surveys, folder, page):
    (folder / "berth.csv").write_text(BERTH)
    page.set_viewport_size({"width": 1400, "height": 2200})
    for survey, (name, options) in zip(surveys, CHARTS.items(), strict=True):
        run = [sys.executable, "-m", "leadline", "chart", Path(survey).resolve(), "-o", name]
        subprocess.run([*run, *options.split()], cwd=folder, check=True)
        page.goto((folder / name / "report.html").as_uri())
        page.add_style_tag(content="body { max-width: none } #sheet { width: 1300px; margin: 0 }")
        page.locator("#sheet").screenshot(path=IMAGES / f"gallery-chart-{name}.jpg", quality=60)


def main(river, *others):
    with TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        write_surveys(river, folder)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            device_scale_factor=0.75
        )
        for image, (command, height) in REPORTS.items():
            run = [sys.executable, "-m", "leadline", *command.split(), "-o", image]
            subprocess.run(run, cwd=folder, check=True)
            page.set_viewport_size({"width": 1100, "height": height})
            page.goto((folder / image / "report.html").as_uri(), wait_until="networkidle")
            page.screenshot(path=IMAGES / f"gallery-{image}.jpg", quality=70)
        draw_charts((river, *others), folder, page)


if __name__ == "__main__":
    main(*sys.argv[1:])
