import ast
import subprocess
import sys
from pathlib import Path

import pytest

import leadline

SOURCE = Path(leadline.__file__).parent
LEVELS = [
    {"core", "__version__"},
    {"io", "tiles"},
    {"devices", "clouds"},
    {"surfaces", "simulation"},
    {"scanning", "change", "detection"},
    {"review", "training"},
    {"reporting"},
    {"workflows"},
    {"cli", "__main__"},
]
LEVEL = {package: level for level, packages in enumerate(LEVELS) for package in packages}


def imports():
    """Pairs of a package of ours and a module that it imports."""
    for path in SOURCE.rglob("*.py"):
        package = Path(path.relative_to(SOURCE).parts[0]).stem
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from ((package, f"{node.module}.{name.name}") for name in node.names)
            elif isinstance(node, ast.Import):
                yield from ((package, name.name) for name in node.names)


def test_imports_never_point_upward():
    ours = [(package, name) for package, name in imports() if name.startswith("leadline.")]
    assert [pair for pair in ours if LEVEL[pair[1].split(".")[1]] > LEVEL[pair[0]]] == []


def test_only_training_imports_pytorch():
    assert {package for package, name in imports() if name.startswith("torch")} == {"training"}


@pytest.mark.parametrize("name", leadline.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(leadline, name).__doc__


def test_help_does_not_import_numpy():
    run = [sys.executable, "-X", "importtime", "-m", "leadline", "--help"]
    result = subprocess.run(run, capture_output=True, text=True, check=True)
    assert "detect" in result.stdout
    assert "numpy" not in result.stderr


def test_only_tiles_reaches_dask_and_only_when_asked():
    users = [
        path.name for path in SOURCE.rglob("*.py") if '"distributed"' in path.read_text("utf-8")
    ]
    assert users == ["cluster.py"]
    assert not [name for _, name in imports() if name.startswith(("dask", "distributed"))]
