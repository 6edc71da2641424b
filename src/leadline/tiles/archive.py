"""Results as arrays and JSON in one zip file, which can be loaded without running any code.

A result is any nesting of numbers, text, arrays, lists, tuples, dictionaries, enumerations, named
tuples and dataclasses. Loading imports nothing: it finds the last three among the classes that the
program already has, and fills them in without calling them.
"""

import json
import sys
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import reduce
from typing import IO, Any

import numpy as np

from leadline.core.arrays import Array

_SEQUENCES = {"list": list, "tuple": tuple}


class UnstorableError(TypeError):
    """A result holds something other than plain data."""


class DamagedError(ValueError):
    """A file does not hold the result that was asked for."""


def save(file: IO[bytes], result: object, label: str) -> None:
    arrays: list[Array] = []
    tree = json.dumps([label, _encode(result, arrays)])
    np.savez(file, *arrays, tree=np.frombuffer(tree.encode(), np.uint8))


def load(file: IO[bytes], label: str) -> Any:
    """The result that was saved under this label. The zip's checksums show any damage."""
    try:
        with np.load(file, allow_pickle=False) as arrays:
            saved, tree = json.loads(arrays["tree"].tobytes())
            if saved == label and arrays.zip.testzip() is None:
                return _decode(tree, arrays)
    except Exception as error:  # damage to a zip's directory raises errors of many kinds
        raise DamagedError from error
    raise DamagedError


def _encode(value: Any, arrays: list[Array]) -> Any:
    """A JSON value as it is, or a list of a tag and the parts."""
    kind = type(value)
    name = f"{kind.__module__}:{kind.__qualname__}"
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is np.float64:  # too many, in a list of targets, for an array each
        return ["float64", value]
    if (kind is np.ndarray or isinstance(value, np.generic)) and not value.dtype.hasobject:
        arrays.append(np.asarray(value))
        return ["array" if kind is np.ndarray else "scalar", len(arrays) - 1]
    if isinstance(value, Enum):
        return [name, value.name]
    if kind in _SEQUENCES.values():
        tag, parts = kind.__name__, value
    elif kind is dict:
        tag, parts = "dict", value.items()
    elif is_dataclass(value):
        tag, parts = name, [getattr(value, field.name) for field in fields(value)]
    elif _is_named_tuple(kind):
        tag, parts = name, value
    else:
        raise UnstorableError(name)
    return [tag, *(_encode(part, arrays) for part in parts)]


def _decode(tree: Any, arrays: Any) -> Any:
    if not isinstance(tree, list):
        return tree
    tag, *parts = tree[0], *(_decode(part, arrays) for part in tree[1:])
    if tag == "float64":
        return np.float64(parts[0])
    if tag in ("array", "scalar"):
        array = arrays[f"arr_{parts[0]}"]
        return array if tag == "array" else array[()]
    if tag == "dict":
        return dict(parts)
    if tag in _SEQUENCES:
        return _SEQUENCES[tag](parts)
    return _instance(_known_class(tag), parts)


def _known_class(name: str) -> Any:
    module, _, qualified = name.partition(":")
    return reduce(lambda owner, part: vars(owner)[part], qualified.split("."), sys.modules[module])


def _instance(kind: Any, parts: list[Any]) -> Any:
    if issubclass(kind, Enum):
        return kind[parts[0]]
    if _is_named_tuple(kind):
        return tuple.__new__(kind, parts)
    values = dict(zip((field.name for field in fields(kind)), parts, strict=True))
    instance = object.__new__(kind)
    for name, value in values.items():
        object.__setattr__(instance, name, value)
    return instance


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields")
