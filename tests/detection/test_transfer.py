"""Data unlike an ordinary survey's. The scenes are made here, without the simulator."""

import numpy as np
import pytest

import leadline
from leadline.core.targets import NOT_MAN_MADE, PointClass


def pile_crop(rng, diameter, top, layers, count):
    """Half a leaning pile on a bed a third of its diameter thick, and which points are the pile."""
    xy = rng.uniform(-1.6, 1.6, (count, 2)) * diameter
    xy = xy[np.hypot(*xy.T) > diameter / 2]
    z = rng.choice(layers, len(xy)) + rng.normal(0, 0.07 / len(layers), len(xy))
    angle, rise = rng.uniform(0, (np.pi, top), (count // 2, 2)).T
    pile = np.stack([np.cos(angle) * diameter / 2 + 0.2 * rise, np.sin(angle) * diameter / 2, rise])
    xyz = np.vstack([np.column_stack([xy, z * diameter]), rng.normal(pile.T, 0.02)])
    return xyz, np.arange(len(xyz)) >= len(xy)


@pytest.mark.parametrize("layers", [(0,), (-0.14, 0.14)], ids=["thick", "double"])
@pytest.mark.parametrize(("diameter", "top", "count"), [(0.8, 1.4, 20_000), (1.6, 5, 3000)])
def test_a_pile_is_told_from_a_thick_bed(diameter, top, count, layers):
    xyz, is_pile = pile_crop(np.random.default_rng(0), diameter, top, layers, count)
    findings = leadline.examine(xyz)
    left = np.mean(findings.classes[~is_pile] != PointClass.BED)
    lost = np.mean(findings.classes[is_pile] != PointClass.STRUCTURE)
    assert (left + lost) / 2 < 0.065
    assert [t.label for t in findings.targets if t.label not in NOT_MAN_MADE] == ["structure"]


def test_a_pile_that_holds_most_of_a_sparse_crop_does_not_lift_the_bed():
    xyz, is_pile = pile_crop(np.random.default_rng(1), 1.8, 7, (0,), 3200)
    kept = is_pile | (np.arange(len(xyz)) % 7 == 0)
    findings, is_pile = leadline.examine(xyz[kept]), is_pile[kept]
    assert abs(np.median(findings.height[~is_pile])) < 0.05
    assert np.mean(findings.classes[~is_pile] == PointClass.BED) > 0.93
    assert np.mean(findings.classes[is_pile] == PointClass.STRUCTURE) > 0.93


def mound(spacing, noise, seed=0):
    """A thing with no name in the middle of a level bed."""
    rng = np.random.default_rng(seed)
    xy = rng.uniform(-7, 7, (int(196 / spacing**2), 2))
    x, y = xy.T
    horseshoe = (np.maximum(np.abs(x), np.abs(y)) < 0.7) & ((np.abs(y) > 0.4) | (x > 0.4))
    return np.column_stack([xy, horseshoe * (0.9 - 0.4 * x) + rng.normal(0, noise, len(xy))])


@pytest.mark.parametrize(
    ("spacing", "noise", "remark"),
    [(0.03, 0.01, ""), (0.2, 0.01, "too sparse to name"), (0.03, 0.1, "too noisy to name")],
)
def test_a_nameless_target_says_whether_the_survey_is_why(spacing, noise, remark):
    target = max(leadline.detect(mound(spacing, noise)), key=lambda each: each.points)
    assert (target.label, target.remark) == ("unknown", remark)
    assert np.hypot(target.x, target.y) < 0.5
