import json
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TAGS = {
    "linux-x86_64": "manylinux.*x86_64",
    "linux-aarch64": "manylinux.*aarch64",
    "macos-arm64": "macosx.*(arm64|universal2)",
    "macos-x86_64": "macosx.*(x86_64|universal2)",
    "windows-x86_64": "win_amd64",
}


@pytest.mark.parametrize("platform", TAGS)
def test_every_dependency_was_found_as_a_wheel(platform):
    wheels = json.loads((ROOT / "benchmarks" / "wheels.json").read_text())[platform]
    requirements_on = runpy.run_path(ROOT / "benchmarks" / "wheels.py")["requirements_on"]
    for requirement in requirements_on(platform):
        name = re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")
        assert name in wheels, f"{name} is new; run benchmarks/wheels.py"
        assert re.search(rf"(none-any|{TAGS[platform]}).*\.whl$", wheels[name])
