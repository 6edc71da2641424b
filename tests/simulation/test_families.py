import numpy as np
import pytest

from leadline.core.cloud import PointCloud
from leadline.core.footprint import Footprint
from leadline.core.labelled import LabelledScan
from leadline.core.targets import PointClass, Targets
from leadline.simulation.backgrounds import lay_into
from leadline.simulation.families import FAMILIES, Setting, draw_setting
from leadline.simulation.piles import simulate_pile
from leadline.simulation.scene import Stock
from leadline.simulation.surveys import simulate
from leadline.simulation.varied import simulate_varied


def test_the_families_kept_for_testing_are_never_drawn_and_all_others_are():
    settings = [draw_setting(seed) for seed in range(500)]
    for axis, shares in FAMILIES.items():
        drawn = {getattr(setting, axis) for setting in settings}
        assert drawn == {name for name, share in shares.items() if share}


@pytest.mark.parametrize("number", range(max(map(len, FAMILIES.values()))))
def test_every_family_gives_points_that_lie_on_their_targets(number):
    setting = Setting(*(list(names)[number % len(names)] for names in FAMILIES.values()))
    scan = simulate_varied(number, setting)
    xyz, owner = scan.cloud.xyz, scan.cloud.fields["target"]
    assert np.isfinite(xyz).all()
    inside = np.concatenate(
        [
            Footprint.of(target).reach(xyz[owner == row], margin=0.3) < 1
            for row, target in enumerate(scan.targets, start=1)
        ]
    )
    assert inside.mean() > 0.97


@pytest.mark.parametrize(("sensor", "make"), [("varied", simulate_varied), ("pile", simulate_pile)])
def test_simulate_takes_every_sensor_that_the_command_does(sensor, make):
    assert np.array_equal(simulate(3, sensor).cloud.xyz, make(3).cloud.xyz)


def test_a_pile_crop_is_small_and_has_a_pile_and_no_targets():
    scan = simulate_pile(3)
    classes = scan.cloud.fields["classification"]
    assert np.ptp(scan.cloud.xyz[:, :2], axis=0).max() < 15
    assert min(np.mean(classes == c) for c in (PointClass.BED, PointClass.STRUCTURE)) > 0.05
    assert not len(scan.targets)


def test_objects_laid_into_a_bed_keep_its_sampling_and_noise():
    rng = np.random.default_rng(0)
    xyz = np.column_stack([rng.uniform(100, 110, (40_000, 2)), rng.normal(-8, 0.02, 40_000)])
    bed = LabelledScan(PointCloud(xyz), Targets(()))
    scan = lay_into(rng, bed, 0.1, Stock(mix={"block": 1}))
    owner = scan.cloud.fields["target"]
    assert scan.cloud.xyz[owner == 0] == pytest.approx(xyz[owner == 0])
    row, block = max(enumerate(scan.targets, start=1), key=lambda pair: pair[1].width)
    top = scan.cloud.xyz[(owner == row) & (Footprint.of(block).reach(scan.cloud.xyz) < 0.8)]
    design = np.column_stack([top[:, :2], np.ones(len(top))])
    plane = design @ np.linalg.lstsq(design, top[:, 2])[0]
    assert plane.max() == pytest.approx(block.z_top, abs=0.04)
    assert np.std(top[:, 2] - plane) == pytest.approx(0.02, rel=0.25)
