"""What a survey's own errors draw on a level bed."""

import numpy as np
import pytest

import leadline
from leadline.core.targets import MAY_BE_ARTEFACT, Target
from leadline.detection.plausibility import is_possible


def level_bed(spacing, side=12):
    xy = np.mgrid[0:side:spacing, 0:side:spacing].reshape(2, -1).T
    return np.column_stack([xy, np.random.default_rng(0).normal(-8, 0.01, len(xy))])


@pytest.mark.parametrize("spacing", [0.1, 0.35])
def test_a_bad_ping_is_listed_as_an_artefact_with_its_least_depth(spacing):
    xyz = level_bed(spacing)
    xyz[np.abs(xyz[:, 0] - 7) < spacing / 2, 2] += 0.2 + spacing
    targets = leadline.detect(xyz)
    assert {(t.label, t.remark) for t in targets} == {("unknown", MAY_BE_ARTEFACT)}
    assert max(t.z_top for t in targets) == pytest.approx(xyz[:, 2].max(), abs=0.001)


@pytest.mark.parametrize("step", [0, 0.2])
def test_an_offset_between_lines_is_reported(step, cli, tmp_path):
    xyz, files = level_bed(0.1), [tmp_path / "west.laz", tmp_path / "east.laz"]
    leadline.write(leadline.PointCloud(xyz[xyz[:, 0] < 7]), files[0])
    leadline.write(leadline.PointCloud(xyz[xyz[:, 0] > 5] + (0.05, 0.05, step)), files[1])
    run = cli("detect", *files, "--units", "m", "--no-report", "-o", tmp_path / "out")
    assert ("differ by up to 0.20 m" in run.err) == bool(step)
    assert run.code == 0 and "pipe" not in run.out


@pytest.mark.parametrize(
    ("label", "size", "expected"),
    [
        ("pipe", (9, 0.02, 0.2), False),
        ("pipe", (90, 0.3, 0.3), True),
        ("tire", (0.6, 0.6, 2), False),
        ("bicycle", (0.5, 0.4, 0.2), False),
        ("crab pot", (0.1, 0.1, 0.1), True),
    ],
)
def test_a_name_must_suit_the_size(label, size, expected):
    assert is_possible(label, Target("", label, 1, 0, 0, 0, 0, *size, 0, 99)) == expected
