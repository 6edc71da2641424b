"""Ask the package index whether the plain install, `formats` and `rig` need no compiler.

    python benchmarks/wheels.py

Writes benchmarks/wheels.json, against which a test checks the list of dependencies offline.
"""

import json
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement

HERE = Path(__file__).parent
GLIBC = ["2014", *(f"_2_{minor}" for minor in range(17, 37))]  # up to Debian 12's
SYSTEMS = {"linux": "linux", "macos": "darwin", "windows": "win32"}
PLATFORMS = {
    "linux-x86_64": [f"manylinux{version}_x86_64" for version in GLIBC],
    "linux-aarch64": [f"manylinux{version}_aarch64" for version in GLIBC],
    "macos-arm64": ["macosx_14_0_arm64"],
    "macos-x86_64": ["macosx_14_0_x86_64"],
    "windows-x86_64": ["win_amd64"],
}


def requirements_on(platform):
    """Pip would judge the markers by this machine, so they are settled here."""
    project = tomllib.loads((HERE.parent / "pyproject.toml").read_text())["project"]
    system, machine = platform.split("-")
    facts = {"sys_platform": SYSTEMS[system], "platform_machine": machine}
    extras = project["optional-dependencies"]
    return [
        line.partition(";")[0]
        for line in project["dependencies"] + extras["formats"] + extras["rig"]
        if (marker := Requirement(line).marker) is None or marker.evaluate(facts)
    ]


def wheels_for(requirements, tags):
    """The wheel that pip would pick for each package, with all that they depend on."""
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--quiet", "--report", "-"]
        command += ["--only-binary=:all:", "--python-version=3.11", "--target", scratch]
        command += [f"--platform={tag}" for tag in tags]
        report = subprocess.run([*command, *requirements], check=True, stdout=subprocess.PIPE)
    return {
        item["metadata"]["name"].lower().replace("_", "-"): Path(item["download_info"]["url"]).name
        for item in json.loads(report.stdout)["install"]
        if item["requested"]
    }


def main():
    found = {}
    for platform, tags in PLATFORMS.items():
        found[platform] = wheels_for(requirements_on(platform), tags)
        print(f"{platform}: wheels for all {len(found[platform])} dependencies and theirs")
    (HERE / "wheels.json").write_text(json.dumps(found, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
