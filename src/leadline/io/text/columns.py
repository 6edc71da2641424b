"""What the names in a text file's header, or in `columns`, say about its columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leadline.io.units import split_unit

_ROLES = {  # of several in one name, the earliest here counts
    "waterline": "waterline wse wsel",
    "depth": "depth depths dep dpt sounding tiefe wassertiefe profondeur profundidad diepte",
    "elevation": "elevation elev el level",
    "height": "height h altitude alt höhe hoehe",
    "z": "z",
    "lon": "lon long lng longitude",
    "lat": "lat latitude",
    "x": "x easting eastings east e rechtswert ost",
    "y": "y northing northings north n hochwert nord",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
VERTICAL = ("z", "elevation", "depth", "height")  # in order of preference
Z_DOWN = {"depth": True, "elevation": False, "height": False}
MAP_SIZED = 1e4  # coordinates on a national grid are larger
DATUM = r"navd ?88|ngvd ?29|igld ?85|mllw|mlw|mhhw|mhw|msl|odn|nap|ahd|nhn"

# How surely a column is the bed's, by the other words in its name.
UNKNOWN, OF_THE_BOAT, RAW, PLAIN, CORRECTED, OF_THE_BED = range(6)
_RANKS = {
    OF_THE_BED: r"(sea|river|lake)?(bed|floor)|bottom|mudline",
    CORRECTED: r"corrected|reduced|proc(essed)?|final|adjusted|chart(ed)?|cd|navd|ngvd|" + DATUM,
    OF_THE_BOAT: r"gps|gnss",
    RAW: r"raw|uncorrected|measured|observed|local",
    PLAIN: r"in|utm|grid|map|coord(inate)?s?|pos(ition|itive)?|point|footprint|cartesian|wgs|nad|"
    r"water|surface|decimal|dd|dms|datum|below|above|up|down|k?hz|[hl]f|high|low|freq(uency)?|"
    r"ch(annel)?|corr|adj|\d+",
}
_OTHER_THINGS = (
    r"t[phv]u|err(or)?|st?d|sigma|unc(ertainty)?|acc(uracy)?|quality|conf(idence)?|flag|"
    r"transducer|sensor|antenna|draft|offset"
)
_PARTS_OF_A_DEGREE = {r"deg(rees?)?": 1, r"min(utes?)?": 60, r"sec(onds?)?": 3600}


@dataclass(frozen=True)
class Column:
    """A coordinate column.

    Attributes:
        unit: in metres, if the name gives one.
        per_degree: 60 for a column of minutes, and 3600 for one of seconds.
        negative: the name says that longitudes are west, or latitudes south.
    """

    at: int
    role: str
    rank: int = PLAIN
    unit: float | None = None
    per_degree: int = 1
    negative: bool = False


def describe(name: str, at: int = 0) -> Column | None:
    """The coordinate that a name such as "Depth_in_Feet" or "UTM East (m)" stands for, if any."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("k hz", "khz")
    text = re.sub(r"below[\W_]+(transducer|keel)", "raw", text.replace("°", " deg "))
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"[\W_]in\W*$", " inches", text))
    roles = {_ROLE_OF[word] for word in words if word in _ROLE_OF}
    role = next((role for role in _ROLES if role in roles), None)
    if role is None:  # a lone "Seabed (m)" is a height of some kind
        unit, rest = split_unit(words)
        return (
            Column(at, "z", PLAIN, unit)
            if re.fullmatch(_RANKS[OF_THE_BED], "".join(rest))
            else None
        )
    rest = [word for word in dict.fromkeys(words) if word not in _ROLE_OF]  # "(m)" over "m" is m
    ranks = {word: _rank_of(word) for word in rest}
    rank = next((rank for rank in _RANKS if rank in ranks.values()), PLAIN)
    rest = [word for word in rest if ranks[word] is None]
    if role not in (*VERTICAL, "waterline") and (angle := _as_angle(at, role, rank, rest)):
        return angle
    unit, rest = split_unit(rest)
    if any(re.fullmatch(_OTHER_THINGS, word) for word in rest):
        return None
    if rest and rank != CORRECTED:  # "Normal x" is something else, but "Depth SBES" may matter
        return Column(at, role, UNKNOWN, unit) if role == "depth" else None
    if role in VERTICAL:
        role = "depth" if "down" in words else "elevation" if "up" in words else role
        if role != "depth" and rank != OF_THE_BED and {"water", "surface"} & set(words):
            role = "waterline"
    return Column(at, role, rank, unit)


def describe_all(names: Sequence[str]) -> list[Column]:
    return [column for at, name in enumerate(names) if (column := describe(name, at))]


def find_axes(
    names: Sequence[str], prefer_degrees: bool, sizes: Mapping[int, float] | None = None
) -> list[Column] | None:
    """The east, north and vertical columns, or None unless the names give all three.

    Of several positions, a map grid comes before degrees, and degrees before a local grid, whose
    origin may move between surveys. `sizes`, the columns' usual magnitudes, help to tell them.
    """
    columns = [
        each for each in describe_all(names) if each.per_degree == 1 and each.rank != UNKNOWN
    ]

    def on_a_map(column: Column) -> bool:
        return column.rank != RAW and (sizes or {}).get(column.at, MAP_SIZED) >= MAP_SIZED

    def best(*roles: str) -> Column | None:
        def merit(each: Column) -> tuple[int, ...]:
            is_bare = names[each.at].lower() in ("n", "e")  # may be a count or a hemisphere
            on_map = each.role in "xy" and on_a_map(each)
            return not is_bare, on_map, each.rank, -roles.index(each.role)

        return max((each for each in columns if each.role in roles), key=merit, default=None)

    x, y, lon, lat, vertical = *map(best, ("x", "y", "lon", "lat")), best(*VERTICAL)
    grid = [x, y] if x and y and (x.rank == RAW) == (y.rank == RAW) else []
    degrees = [lon, lat] if lon and lat else []
    pair = (degrees or grid) if prefer_degrees or not any(map(on_a_map, grid)) else grid
    return [*pair, vertical] if pair and vertical else None


def rivals(chosen: Column, names: Sequence[str]) -> list[Column]:
    """The other columns that could as well be the bed's height, or be needed to work it out."""
    sure = chosen.rank >= CORRECTED

    def competes(other: Column) -> bool:
        if other.role == "waterline":
            return not sure and chosen.role in ("depth", "z")
        is_number = names[chosen.at].lower() == "sounding"  # as likely as not
        unlike = (other.role != chosen.role or is_number) and other.rank != OF_THE_BOAT
        return other.role in VERTICAL and (other.rank == chosen.rank or (unlike and not sure))

    return [other for other in describe_all(names) if other != chosen and competes(other)]


def _rank_of(word: str) -> int | None:
    return next((rank for rank, words in _RANKS.items() if re.fullmatch(words, word)), None)


def _as_angle(at: int, role: str, rank: int, words: list[str]) -> Column | None:
    """The column, if its remaining words speak only of degrees and hemispheres."""
    sides = [word for word in words if word in ("w", "west", "s", "south")]
    parts = [
        count
        for word in words
        for spelling, count in _PARTS_OF_A_DEGREE.items()
        if re.fullmatch(spelling, word)
    ]
    if len(sides) + len(parts) < len(words) or not (parts or role in ("lon", "lat")):
        return None
    role = {"x": "lon", "y": "lat"}.get(role, role)
    return Column(at, role, rank, per_degree=min(parts, default=1), negative=bool(sides))
