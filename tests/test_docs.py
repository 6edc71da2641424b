import ast
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from leadline.io.targets import read_targets

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
TUTORIAL = "docs/tutorial.md"


def blocks(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def run_python(page):
    names = {}
    for example in blocks(page):
        exec(compile(example, page, "exec"), names)
    return names


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page) and page != TUTORIAL])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(run_python(page)) > 1


def test_the_tutorial_reaches_its_deliverables(cli, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(shared_data / "river-bed" / "dunes-and-boulders.xyz", "river.xyz")
    for command in "".join(blocks(TUTORIAL, "sh")).splitlines():
        assert cli(*shlex.split(command)[1:]).code == 0
    run_python(TUTORIAL)
    assert min(target.height for target in read_targets("tall.csv")) > 0.3
    assert all(map(Path.exists, map(Path, ("bed.tif", "river/report.html", "river/targets.dxf"))))


def test_links_lead_somewhere():
    broken = [
        (page, target)
        for page, text in PAGES.items()
        for target in re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", text)
        if not ((ROOT / page).parent / target).exists()
    ]
    assert broken == []


def test_examples_import_only_from_leadline_or_a_packages_front():
    imported = [
        (page, getattr(node, "module", name.name), isinstance(node, ast.ImportFrom) and name.name)
        for page in PAGES
        for node in ast.walk(ast.parse("".join(blocks(page))))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in node.names
    ]
    ours = [each for each in imported if each[1].startswith("leadline")]
    public = {module: getattr(import_module(module), "__all__", ()) for _, module, _ in ours}
    assert [(p, m, n) for p, m, n in ours if not public[m] or (n and n not in public[m])] == []
