import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import leadline

SOURCE = Path(leadline.__file__).parent
LEVELS = [
    {"core", "__version__"},
    {"io", "tiles"},
    {"devices", "clouds"},
    {"surfaces", "simulation"},
    {"scanning", "change", "detection", "charting"},
    {"review", "training"},
    {"reporting"},
    {"workflows"},
    {"cli", "__main__"},
]
LEVEL = {package: level for level, packages in enumerate(LEVELS) for package in packages}
FRONTS = sorted(".".join(p.parent.relative_to(SOURCE.parent).parts) for p in SOURCE.rglob("*.pyi"))
PUBLIC = [f"{front}.{name}" for front in FRONTS for name in import_module(front).__all__]


@pytest.fixture(scope="module")
def nodes():
    """Pairs of a module's path below `leadline`, as a tuple of names, and a node of its code."""
    return [
        (path.relative_to(SOURCE).with_suffix("").parts, node)
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    ]


@pytest.fixture(scope="module")
def imports(nodes):
    """Pairs of a module of ours and the dotted name of something that it imports."""
    return [
        (module, f"{node.module}.{name.name}" if isinstance(node, ast.ImportFrom) else name.name)
        for module, node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in node.names
    ]


@pytest.fixture(scope="module")
def own_imports(imports):
    return [(by, name.split(".")[1:]) for by, name in imports if name.startswith("leadline.")]


def test_imports_never_point_upward(own_imports):
    assert [(by, name) for by, name in own_imports if LEVEL[name[0]] > LEVEL[by[0]]] == []


def test_no_packages_import_each_other_in_a_cycle(own_imports):
    needs = defaultdict(set)
    for by, name in own_imports:
        depth = next((n for n in range(len(by)) if by[: n + 1] != tuple(name[: n + 1])), 0) + 1
        ours, theirs = SOURCE.joinpath(*by[:depth]), SOURCE.joinpath(*name[:depth])
        if ours != theirs and ours.is_dir() and theirs.is_dir():
            needs[ours].add(theirs)
    assert SOURCE / "core" in TopologicalSorter(needs).static_order()  # a cycle raises, named


def test_no_two_classes_share_a_name(nodes):
    homes = defaultdict(list)
    for module, node in nodes:
        if isinstance(node, ast.ClassDef):
            homes[node.name].append(".".join(module))
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def test_only_training_imports_pytorch(imports):
    assert {by[0] for by, name in imports if name.startswith("torch")} == {"training"}


def test_only_tiles_reaches_dask_and_only_when_asked(imports):
    users = [
        path.name for path in SOURCE.rglob("*.py") if '"distributed"' in path.read_text("utf-8")
    ]
    assert users == ["cluster.py"]
    assert not [name for _, name in imports if name.startswith(("dask", "distributed"))]


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_loads_and_is_documented(name):
    assert attrgetter(name.removeprefix("leadline."))(leadline).__doc__


def test_every_front_is_reached_from_leadline():
    assert set(FRONTS) - {"leadline", *PUBLIC} == set()


def test_mypy_sees_the_real_type_of_every_public_name(tmp_path):
    program = tmp_path / "program.py"
    program.write_text("\n".join(["import leadline", *(f"reveal_type({n})" for n in PUBLIC)]))
    # From the project's folder, so that it shares the cache of `make lint`.
    run = [sys.executable, "-m", "mypy", "src", program]
    result = subprocess.run(run, capture_output=True, text=True, cwd=SOURCE.parents[1])
    types = dict(zip(PUBLIC, re.findall(r'Revealed type is "(.*)"', result.stdout), strict=True))
    vague = r"Any|def \(\*\w*:? ?Any, \*\*\w*:? ?Any\).*|def .*\) -> Any"
    assert {name: seen for name, seen in types.items() if re.fullmatch(vague, seen)} == {}


@pytest.mark.parametrize("arguments", [("-m", "leadline", "--help"), ("-c", "import leadline")])
def test_starting_does_not_import_numpy(arguments):
    run = [sys.executable, "-X", "importtime", *arguments]
    result = subprocess.run(run, capture_output=True, text=True, check=True)
    assert "leadline" in result.stderr and "numpy" not in result.stderr
