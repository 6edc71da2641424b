import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if "```python" in text])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL):
        exec(compile(example, page, "exec"), names)
    assert len(names) > 1


def test_links_lead_somewhere():
    broken = [
        (page, target)
        for page, text in PAGES.items()
        for target in re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", text)
        if not ((ROOT / page).parent / target).exists()
    ]
    assert broken == []
