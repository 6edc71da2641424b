"""What a detection run searched for, and over how much bed, in words."""

from collections.abc import Sequence

from leadline.detection.areas import Area, searched_for, square_metres
from leadline.detection.coverage import Visibility


def area_text(square_metres: float) -> str:
    return f"{square_metres:,.0f} m²" if square_metres >= 10 else f"{square_metres:.1f} m²"


def searched_text(areas: Sequence[Area]) -> str:
    """Such as "Searched 1,240 m² for cubes of 1 m and larger; 80 m² well enough for a tire."."""
    cubes = sorted(searched_for(areas).items(), reverse=True)
    if not cubes:
        return "Nothing was searched."
    parts = [f"{area_text(area)} for cubes of {side:g} m and larger" for side, area in cubes[:1]]
    parts += [f"{area_text(area)} of it for {side:g} m" for side, area in cubes[1:]]
    seen = square_metres(areas)
    return (
        f"Searched {', '.join(parts)}; "
        f"{area_text(seen[Visibility.SEARCHED])} well enough for a tire. "
        f"Unseen within the survey: {area_text(seen[Visibility.UNSEEN])}."
    )
