"""Reading checked values from a TOML file, with errors that name the key and the remedy."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from leadline.core.errors import LeadlineError

MAX_BYTES = 1_000_000


class TomlTable:
    """One table. Where a method's `default` is None, the key is required."""

    def __init__(self, path: Path, name: str, values: dict[str, Any]) -> None:
        self.path, self._prefix, self._values = path, name and f"{name}.", values

    @classmethod
    def read(cls, path: Path, version: int) -> TomlTable:
        """A file's top table. A file that does not give its `format` is in the first."""
        if path.stat().st_size > MAX_BYTES:
            raise LeadlineError(f"{path}: is too large to be a settings file; check the name.")
        try:
            table = cls(path, "", tomllib.loads(path.read_text("utf-8-sig", errors="replace")))
        except tomllib.TOMLDecodeError as error:
            raise LeadlineError(
                f"{path}: is not valid TOML: {error}; write each setting once, as key = value, "
                "with text in straight quotes and a point in decimals."
            ) from error
        if table.integer("format", 1, 9999, 1) > version:
            raise table.fault("format", f"is newer than {version}", "upgrade Leadline")
        return table

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def fault(self, key: str, finding: str, remedy: str) -> LeadlineError:
        return LeadlineError(f"{self.path}: {self._prefix}{key} {finding}; {remedy}.")

    def allow(self, *keys: str) -> None:
        """Refuse any other key: a misspelt limit must not be passed over."""
        for key in self._values:
            if key not in keys:
                close = get_close_matches(key.lower(), keys, n=1)
                remedy = f"did you mean {close[0]}? If not, remove it" if close else "remove it"
                raise self.fault(key, "is not a setting here", f"{remedy} ({', '.join(keys)})")

    def table(self, key: str) -> TomlTable:
        values = self._values.get(key, {})
        if not isinstance(values, dict):
            raise self.fault(key, "is not a table", f"put its settings under a line [{key}]")
        return TomlTable(self.path, key, values)

    def number(self, key: str, low: float, high: float, default: float | None = None) -> float:
        wanted = f"a number from {low:g} to {high:g}, without quotes or a unit"
        value = self._get(key, default, wanted)
        if not (_is_number(value) and low <= value <= high):
            raise self._wrong(key, wanted)
        return float(value)

    def integer(self, key: str, low: int, high: int, default: int | None = None) -> int:
        wanted = f"a whole number from {low} to {high}"
        value = self._get(key, default, wanted)
        if not (_is_number(value) and low <= value <= high and value == int(value)):
            raise self._wrong(key, wanted)
        return int(value)

    def numbers(
        self, key: str, count: int, low: float, high: float, default: list[float] | None = None
    ) -> list[float]:
        wanted = f"a list of {count} numbers from {low:g} to {high:g}, in square brackets"
        values = self._get(key, default, wanted)
        listed = isinstance(values, list) and len(values) == count
        if not (listed and all(_is_number(value) and low <= value <= high for value in values)):
            raise self._wrong(key, wanted)
        return [float(value) for value in values]

    def flag(self, key: str) -> bool:
        if not isinstance(value := self._values.get(key, False), bool):
            raise self._wrong(key, "true or false, without quotes")
        return value

    def text(self, key: str, example: str, default: str | None = None) -> str:
        wanted = f'text in quotes, such as "{example}"'
        value = self._get(key, default, wanted)
        if not isinstance(value, str) or (default is None and not value):
            raise self._wrong(key, wanted)
        return value

    def choice(self, key: str, choices: Collection[str]) -> str:
        wanted = "one of " + ", ".join(f'"{choice}"' for choice in choices)
        if (value := str(self._get(key, None, wanted)).strip().lower()) not in choices:
            raise self._wrong(key, wanted)
        return value

    def _get(self, key: str, default: Any, wanted: str) -> Any:
        if key not in self._values and default is None:
            raise self.fault(key, "is missing", f"add it, as {wanted}")
        return self._values.get(key, default)

    def _wrong(self, key: str, wanted: str) -> LeadlineError:
        return self.fault(key, f"is {self._values.get(key)!r:.60}", f"give {wanted}")


def _is_number(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))
