"""What a text file's header and title rows say about its CRS, units, datum and direction of z."""

import re
from collections.abc import Iterator, Sequence

from leadline.core.arrays import Array
from leadline.io.points.recorded import Recorded
from leadline.io.text.columns import DATUM, Z_DOWN, Column
from leadline.io.text.layout import Layout
from leadline.io.units import split_unit

_UNIT = (
    r"((us|u\.s\.|survey|international|int)[ _-]*)*(f(ee|oo)?t|[a-z]*met(er|re)s?|fathoms?|[cm]?m)"
)
# A unit that labels the values: not that of a measurement or a setting, nor the Ft of Ft Pierce.
_LABEL = re.compile(
    rf"(\bin\s|units?\W|[:=(\[]|{DATUM})\W*\b(?P<unit>{_UNIT}(\W?us)?)\b"
    r"(?!/|\W*[:=,][ \t]*[-+]?\d|(?-i:(?<=Ft)\.? [A-Z][a-z]))",
    re.I,
)
_VERTICAL = rf"depths?|soundings?|elev(ations?)?|heights?|levels?|vertical|z|{DATUM}"
_HORIZONTAL = r"horizontal|coord\w*|positions?|eastings?|northings?|x|y|xy|plane|utm|projection"
_SETTING = r"speed|velocity|draft|offset|antenna|range|spacing|cell|accuracy|tide"
_DOWN = r"positive[ -]+down|(depths?|soundings)\W+((are|in|below|reduced|referenced|relative)\b|\()"
_UP = r"positive[ -]+up|(elevations?|heights)\W+((are|in|above|referenced|relative)\b|\()"


def declared(xyz: Array, axes: Sequence[Column], layout: Layout) -> Recorded:
    """The points, with what the names of `axes` or, failing them, the title rows say."""
    east, north, vertical = axes
    title = "".join(layout.titles)
    code = re.search(r"EPSG\W{0,3}(\d{4,5}(\+\d{4,5})?)", "".join(layout.preamble), re.I)
    units = dict(_units(layout.titles))
    named = "".join(layout.names[vertical.at : vertical.at + 1]).replace("_", " ")
    datum = _find(DATUM, named) or _find(DATUM, title)
    z_down = Z_DOWN.get(vertical.role)
    return Recorded(
        xyz,
        crs=f"EPSG:{code[1]}" if code else None,
        geographic=east.role == "lon",
        unit=east.unit or north.unit or units.get("xy") or units.get("all"),
        z_unit=vertical.unit or units.get("z") or units.get("all"),
        z_down=_direction(title) if z_down is None else z_down,
        vertical_datum=datum.upper().replace(" ", ""),
    )


def hint_of_feet(layout: Layout) -> str:
    """A title row that speaks of feet or fathoms other than as one measurement, or ""."""
    lines = (line.strip() for line in layout.titles if not _find(_SETTING, line))
    return next((line for line in lines if _find(r"(?<![\d.] )(feet|fathoms)", line)), "")


def _find(words: str, text: str) -> str:
    return found[0] if (found := re.search(rf"\b({words})\b", text, re.I)) else ""


def _units(lines: Sequence[str]) -> Iterator[tuple[str, float]]:
    """Each unit that is stated, after what it is for: "xy", "z" or "all"."""
    for line in lines:
        start, line = 0, line.replace("_", " ")
        for label in _LABEL.finditer(line):
            subject, start = line[start : label.start("unit")], label.end()
            unit, _ = split_unit(re.findall(r"[a-z]+", label["unit"].lower().replace(".", "")))
            if unit is None or _find(_SETTING, subject):
                continue
            axes = {"xy": _find(_HORIZONTAL, subject), "z": _find(_VERTICAL, subject)}
            general = _find("units?|in", subject) and not any(axes.values())
            yield from ((axis, unit) for axis, said in {**axes, "all": general}.items() if said)


def _direction(title: str) -> bool | None:
    """Whether z points down. "Positive up" outweighs "depths", and a contradiction says nothing."""
    if said := _find(r"positive[ -]+(down|up)(wards?)?", title):
        return "down" in said.lower()
    down, up = (bool(re.search(rf"\b({words})", title, re.I)) for words in (_DOWN, _UP))
    return down if down != up else None
