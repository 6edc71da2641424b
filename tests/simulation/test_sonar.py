import numpy as np
import pytest

from leadline.core.footprint import Footprint
from leadline.core.grid import Grid
from leadline.core.targets import LABELS, PointClass
from leadline.io.targets.labelled import find_labelled, read_labelled
from leadline.simulation import sensors, surveys
from leadline.simulation.beds import Terrain
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import Item, Scene, Stock
from leadline.simulation.solids import Box, Placed
from leadline.simulation.varied import simulate_varied

PERFECT = Acoustics(None, noise=0, noise_per_m=0, dropouts=0, water_column=0, multipath=0)
HEAD = np.array([0, 0, 1.65])


def sound(items=(), acoustics=PERFECT, slope=0.0):
    grid = Grid(-8, -8, 0.5, 32, 32)
    scene = Scene(Terrain(grid, np.tile(slope * grid.x, (32, 1))), tuple(items), 14)
    fans = sensors.tripod(HEAD, pan_step_deg=1, tilts_deg=(-45, -15))
    scan = surveys.scan(np.random.default_rng(0), scene, fans, acoustics)
    return scan, scan.cloud.xyz, scan.cloud.fields["classification"]


def test_a_perfect_sonar_measures_the_bed_exactly():
    _, xyz, classes = sound(slope=0.1)
    bed = xyz[classes == PointClass.BED]
    assert bed[:, 2] == pytest.approx(0.1 * bed[:, 0], abs=0.001)


def test_a_block_is_labelled_and_casts_the_shadow_that_geometry_gives():
    block = Item(Placed(Box((1, 0.8, 0.5)), (3, 0, 0.25)), PointClass.OBJECT, "block")
    scan, xyz, classes = sound([block])
    (truth,) = scan.targets
    assert (truth.x, truth.length, truth.width, truth.height) == pytest.approx((3, 1, 0.8, 0.5))
    assert truth.heading_deg == pytest.approx(90)
    assert truth.points == np.sum(scan.cloud.fields["target"] == 1) > 100
    behind = xyz[(classes == PointClass.BED) & (np.abs(xyz[:, 1]) < 0.1) & (xyz[:, 0] > 2.6), 0]
    assert behind.min() == pytest.approx(3.5 * 1.65 / (1.65 - 0.5), abs=0.1)


def arc_lengths(xyz):
    """Of runs of neighbouring beams in one fan whose ranges agree within 3 cm."""
    ranges = np.linalg.norm(xyz, axis=1)
    ranges = ranges[(ranges > 2.7) & (ranges < 3.7)]
    return np.diff(np.flatnonzero(np.abs(np.diff(ranges)) > 0.03))


@pytest.mark.parametrize("arcs", ["speckle", "runs"])
def test_arcs_are_as_long_as_a_real_bv5000s(arcs, shared_data):
    real = np.loadtxt(shared_data / "bv5000" / "end-of-one-fan.xyz")[:, :3]
    _, xyz, classes = sound(acoustics=Acoustics(arcs, noise=0.004, noise_per_m=0, dropouts=0))
    simulated = arc_lengths(xyz[classes == PointClass.BED] - HEAD)
    assert simulated.mean() == pytest.approx(arc_lengths(real).mean(), rel=0.35)


@pytest.mark.parametrize("label", LABELS)
def test_solids_reach_their_outlines(label):
    rng = np.random.default_rng(0)
    for _ in range(20):
        solid = Stock().make(rng, label)
        assert solid.distance(solid.outline()).max() < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_an_objects_points_lie_in_its_box(seed):
    scan = simulate_varied(seed)
    for number, target in enumerate(scan.targets, start=1):
        points = scan.cloud.xyz[scan.cloud.fields["target"] == number]
        assert len(points) == target.points
        assert (Footprint.of(target).reach(points, margin=0.35) < 1).all()


def test_simulate_writes_the_same_scans_for_a_seed(cli, tmp_path):
    assert cli("simulate", "--sensor", "multibeam", "--seed", 5, "-o", tmp_path).code == 0
    (written,) = read_labelled(find_labelled(tmp_path))
    made = surveys.simulate(5, "multibeam")
    assert np.abs(written.cloud.xyz - made.cloud.xyz).max() < 0.001
    assert (written.cloud.fields["target"] == made.cloud.fields["target"]).all()
    assert [t.label for t in written.targets] == [t.label for t in made.targets]


def test_an_unknown_bed_is_refused_and_nothing_is_written(cli, tmp_path):
    result = cli("simulate", "--bed", "lava", "-o", tmp_path)
    assert result.code == 1
    assert "rugged" in result.err
    assert not list(tmp_path.iterdir())
