"""Wrecks, walls and rows that may be noise, through reruns and resurveys."""

from dataclasses import replace

import pytest

import leadline
from leadline.core.targets import MAY_BE_NOISE, PointClass, Target, Targets
from leadline.review.boulder_fields import mark_fields
from leadline.review.pairing import pair_up

WRECK = Target("T1", "obstruction", 1, 0, 0, -4, -10, 100, 12, 6, 90, 9000)
SMALL = replace(WRECK, label="tire", length=0.7, width=0.7, z_top=-9.8, height=0.2)
NOISE = {"label": "unknown", "remark": MAY_BE_NOISE}


def deliver(findings, folder, **options):
    return leadline.deliver(findings, folder, report=False, **options)


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        (replace(WRECK, x=9, length=82), True),
        (replace(WRECK, y=20), False),
        (SMALL, False),
        (replace(WRECK, length=3, width=2), False),
    ],
    ids=["outlined anew", "alongside", "a tire on it", "a container on it"],
)
def test_what_pairs_with_a_wreck(other, is_same):
    assert bool(pair_up([WRECK], [other], 0.5)) == bool(pair_up([other], [WRECK], 0.5)) == is_same


@pytest.mark.parametrize("growth", [{"label": "obstruction"}, {"z_top": -6.0}])
def test_a_rejection_does_not_pass_to_something_far_larger(survey, revise, sheet, tmp_path, growth):
    found = survey([(2, 2)])
    deliver(found, tmp_path)
    sheet.edit(tmp_path, T001={"review": "rejected"})
    for _ in range(2):
        targets = deliver(revise(found, growth), tmp_path).targets
        assert [(t.id, t.review) for t in targets] == [("T002", "unreviewed"), ("T001", "rejected")]


def test_rejected_noise_that_a_resurvey_shows_again_is_new(survey, revise, sheet, tmp_path):
    deliver(revise(survey([(2, 2)]), NOISE), tmp_path / "first")
    sheet.edit(tmp_path / "first", T001={"review": "rejected"})
    after = revise(survey([(2, 2)], seed=1), NOISE)
    (target,) = deliver(after, tmp_path, earlier=tmp_path / "first" / "targets.csv").targets
    assert (target.resurvey, target.review) == ("new", "unreviewed")


@pytest.mark.parametrize(("is_lifted", "status"), [(False, "remaining"), (True, "removed")])
def test_a_long_thin_thing_is_removed_only_when_it_is_gone(
    survey, revise, tmp_path, is_lifted, status
):
    beam = {"label": "obstruction", "length": 10.0, "width": 0.2, "height": 1.0, "z_top": -6.4}
    deliver(revise(survey([(6, 6)]), beam), tmp_path / "first")
    after = survey([], seed=1)
    if not is_lifted:
        on = abs(after.cloud.xyz[:, 0] - 6) < 0.1
        after.cloud.xyz[on, 2] += 1
        after.classes[on] = PointClass.OBJECT
    (target,) = deliver(after, tmp_path, earlier=tmp_path / "first" / "targets.csv").targets
    assert target.resurvey == status


def test_a_field_folds_neither_a_wreck_nor_what_may_be_noise():
    rocks = [replace(SMALL, label="boulder", x=n % 4, y=n // 4) for n in range(16)]
    others = WRECK, replace(WRECK, label="unknown"), replace(SMALL, x=1.5, y=1.5, **NOISE)
    fields = [row.boulder_field for row in mark_fields(Targets((*rocks, *others)))]
    assert fields == ["F1"] * 16 + [""] * 3
