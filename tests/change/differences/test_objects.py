import numpy as np
import pytest

from leadline import measure_change

# The centre, the half length and width, and the height.
CONTAINER, CAR = ((8, 6), (3, 1.2), 2.6), ((18, 16), (2.1, 0.9), 1.4)
OTHERS = (
    ((20, 5), (0.5, 0.5), 1.0),
    ((5, 18), (0.3, 0.3), 2.5),
    ((12, 20), (0.2, 0.15), 0.3),
    ((11, 12), (2, 1.5), 0.5),
)


def berth(*boxes, scour=0.0):
    def top(x, y):
        z = (
            -9
            + 0.01 * x
            + 0.05 * np.sin(y)
            - scour * (1 - np.hypot(x - 20, y - 10) / 2).clip(min=0)
        )
        for (east, north), (length, width), height in boxes:
            z = z + height * ((np.abs(x - east) < length) & (np.abs(y - north) < width))
        return z

    return top


@pytest.mark.parametrize("spacings", [(0.1, 0.3), (0.3, 0.1)])
def test_an_unchanged_berth_full_of_hazards_shows_no_change_at_any_density(sound, spacings):
    bed = berth(CONTAINER, CAR, *OTHERS)
    change = measure_change(
        *(sound(bed, seed, int((24 / each) ** 2), 24, 0.02) for seed, each in enumerate(spacings))
    )
    assert change.erosion.value == change.deposition.value == 0 and change.net.holds(0)
    assert change.objects == () and not change.warnings


@pytest.mark.parametrize("spacings", [(0.1, 0.3), (0.3, 0.1)])
def test_objects_that_came_or_went_are_listed_apart_from_sediment(sound, spacings):
    beds = berth(CAR, *OTHERS), berth(CONTAINER, *OTHERS, scour=0.5)
    change = measure_change(
        *(sound(beds[n], n, int((24 / each) ** 2), 24, 0.02) for n, each in enumerate(spacings))
    )
    assert [each.status for each in change.objects] == ["came", "went"]
    for found, (centre, half, height) in zip(change.objects, (CONTAINER, CAR), strict=True):
        assert (np.abs(np.subtract((found.x, found.y), centre)) <= half).all()
        assert found.height == pytest.approx(height, abs=0.15)
        assert found.volume == pytest.approx(4 * np.prod(half) * height, rel=0.25)
    assert change.erosion.holds(2 * np.pi / 3) and change.erosion.value < 2.5
    assert change.deposition.value == 0


def test_an_object_has_not_gone_just_because_the_later_survey_missed_its_place(sound):
    after = sound(berth(), 1, 6000, 24)
    after = after[(np.abs(after[:, :2] - CAR[0]) > (3, 2)).any(axis=1)]
    change = measure_change(sound(berth(CAR), 0, 20_000, 24), after)
    assert change.objects == () and any("whether they came or went" in n for n in change.notes)
