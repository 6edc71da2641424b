"""What the names in a text file's header, or in --columns, say about its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from leadline.core.arrays import Array
from leadline.io.points.recorded import Recorded
from leadline.io.units import metres_in

_ROLES = {
    "x": "x easting eastings east e rechtswert ost",
    "y": "y northing northings north n hochwert nord",
    "lon": "lon long lng longitude",
    "lat": "lat latitude",
    "z": "z",
    "elevation": "elevation elev el level",
    "depth": "depth depths dep sounding tiefe profondeur profundidad diepte",
    "height": "height h altitude alt höhe hoehe",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
# Words that leave a column's meaning alone. "Normal x" and "depth error" have others.
_QUALIFIER = re.compile(
    r"in|utm|grid|map|local|coord(inate)?s?|pos(ition)?|point|cartesian|gps|gnss|wgs|nad|navd|"
    r"(sea|river)?(bed|floor)|bottom|water|corrected|reduced|decimal|dd|msl|mllw|lat|cd|\d+"
)
_DEGREES = ("deg", "degree", "degrees")
_VERTICAL = ("z", "elevation", "depth", "height")  # in order of preference


@dataclass(frozen=True)
class Column:
    """A coordinate column: its place, its role, and its unit in metres if the name gives one."""

    at: int
    role: str
    unit: float | None = None


def describe(name: str, at: int = 0) -> Column | None:
    """The coordinate that a name such as "Depth_in_Feet" or "UTM East (m)" stands for, if any."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    roles = [_ROLE_OF[word] for word in words if word in _ROLE_OF]
    if not roles:
        return None
    role = "depth" if set(roles) == {"z", "depth"} else roles[0]
    rest = [word for word in words if word not in _ROLE_OF and not _QUALIFIER.fullmatch(word)]
    if "°" in name or (rest and rest[0] in _DEGREES):
        role = {"x": "lon", "y": "lat"}.get(role, role)
        return Column(at, role) if role in ("lon", "lat") else None
    unit = metres_in("".join(rest))
    return Column(at, role, unit) if unit or not rest else None


def find_axes(names: Sequence[str], prefer_degrees: bool) -> list[Column] | None:
    """The east, north and vertical columns, or None unless the names give all three."""
    columns: dict[str, Column] = {}
    # A bare "N" or "E" may be a count or a hemisphere, so any fuller name comes first.
    for at in sorted(range(len(names)), key=lambda at: names[at].lower() in ("n", "e")):
        if column := describe(names[at], at):
            columns.setdefault(column.role, column)
    pairs = [("lon", "lat"), ("x", "y")] if prefer_degrees else [("x", "y"), ("lon", "lat")]
    pair = next((pair for pair in pairs if set(pair) <= columns.keys()), None)
    vertical = next((role for role in _VERTICAL if role in columns), None)
    return [columns[role] for role in (*pair, vertical)] if pair and vertical else None


def declared(xyz: Array, axes: list[Column], preamble: Sequence[str]) -> Recorded:
    """The points, with what the header and the title rows say about them."""
    east, north, vertical = axes
    title = "".join(preamble)
    code = re.search(r"EPSG\W{0,3}(\d{4,5}(\+\d{4,5})?)", title, re.I)
    stated = re.search(r"^\W*units?\s*[:=,;\t]\s*([a-z. -]+)", title, re.I | re.M)
    unit = metres_in(stated[1]) if stated else None
    return Recorded(
        xyz,
        crs=f"EPSG:{code[1]}" if code else None,
        geographic=east.role == "lon",
        unit=east.unit or north.unit or unit,
        z_unit=vertical.unit or unit,
        z_down={"depth": True, "elevation": False, "height": False}.get(vertical.role),
    )
