"""The demo, from a wheel installed outside the checkout."""

import csv
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_wheel_runs_the_demo_twice_without_pytorch(tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", site, ROOT], check=True)
    (site / "torch.py").write_text("raise ImportError")

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="utf-8")

    assert str(site) in run("-c", "import leadline; print(leadline.__file__)")
    summary = run("-m", "leadline", "demo")
    assert run("-m", "leadline", "demo") == summary
    folder = tmp_path / "leadline-demo"
    reports = sorted(report.parent.name for report in folder.glob("*/report.html"))
    assert reports == ["change", "chart", "detect", "scan", "scour"]
    with (folder / "detect" / "targets.csv").open() as file:
        assert sum(row["label"] == "tire" for row in csv.DictReader(file)) >= 4
