import io
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from leadline.core.targets import PointClass
from leadline.tiles import archive


class Pair(NamedTuple):
    first: object
    second: object


@dataclass(frozen=True)
class Result:
    cells: np.ndarray
    parts: dict


def saved(result):
    archive.save(file := io.BytesIO(), result, "label")
    return file.getvalue()


def loaded(data):
    return archive.load(io.BytesIO(data), "label")


def test_plain_data_comes_back_with_its_types():
    parts = {
        (1, 2): Pair(PointClass.BED, [None, True, "é", float("nan"), -0.0, 2**70]),
        "scalars": (np.float32(0.1), np.float64(0.1), np.int16(3), np.str_("tire"), ["list"]),
    }
    result = Result(np.arange(6, dtype=np.uint8).reshape(2, 3).T, parts)
    assert repr(loaded(saved(result))) == repr(result)


@pytest.mark.parametrize("value", [len, np.array([None]), np.ma.array([1]), [Path()]])
def test_other_things_are_not_saved(value):
    with pytest.raises(archive.UnstorableError):
        saved(value)


def test_any_damaged_byte_is_noticed_or_harmless():
    data = saved(Pair(np.arange(5.0), "text"))
    for at in range(len(data)):
        try:
            result = loaded(data[:at] + bytes([data[at] ^ 0x41]) + data[at + 1 :])
        except archive.DamagedError:
            continue
        assert repr(result) == repr(Pair(np.arange(5.0), "text"))


@pytest.mark.parametrize("tag", ["builtins:print", "pathlib:Path", "this:s", "array"])
def test_loading_calls_imports_and_unpickles_nothing(tag, capsys):
    tree = np.frombuffer(json.dumps(["label", [tag, 0]]).encode(), np.uint8)
    np.savez(file := io.BytesIO(), np.array([None]), tree=tree)
    with pytest.raises(archive.DamagedError):
        loaded(file.getvalue())
    assert capsys.readouterr().out == "" and "this" not in sys.modules
