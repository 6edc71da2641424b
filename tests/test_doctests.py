import doctest
from importlib import import_module
from pathlib import Path

import pytest

import leadline

SOURCE = Path(leadline.__file__).parent
MODULES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples_run(module, tmp_path, monkeypatch):
    if module == "leadline.workflows._emulate":
        pytest.importorskip("termios")
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(import_module(module), optionflags=doctest.ELLIPSIS)
    assert attempted and not failed
