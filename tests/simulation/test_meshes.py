import numpy as np
import pytest
import trimesh

from leadline.core.grid import Grid
from leadline.io.targets.labelled import find_labelled, read_labelled
from leadline.simulation import load_mesh
from leadline.simulation.beds import Terrain, make_terrain
from leadline.simulation.stones import outline_stones, rock_field


@pytest.fixture(scope="module")
def crate(tmp_path_factory):
    """A box of 120 × 60 × 30 units, stored askew."""
    path = tmp_path_factory.mktemp("meshes") / "crate@home.stl"
    turn = trimesh.transformations.rotation_matrix(0.6, (1, 0, 0))
    trimesh.creation.box((120, 60, 30), turn).export(path)
    return path


def test_a_mesh_rests_on_a_face_and_keeps_its_shape(crate):
    mesh, rng = load_mesh(crate, "crate", 1.2), np.random.default_rng(0)
    assert mesh.distance(np.array([[0.8, 0, 0], [0.6, 0, 0]])) == pytest.approx([0.2, 0], abs=0.025)
    heights = np.array([np.ptp(mesh.at_rest(rng).outline()[:, 2]) for _ in range(40)])
    assert np.abs(heights[:, None] / (0.3, 0.6, 1.2) - 1).min(axis=1).max() < 0.25
    assert np.median(heights) < 0.4


def test_simulate_lays_a_users_mesh(cli, crate, tmp_path):
    run = cli("simulate", "--sensor", "multibeam", "--mesh", f"Crate={crate}@1.2", "-o", tmp_path)
    assert run.code == 0, run.err
    (scan,) = read_labelled(find_labelled(tmp_path))
    crates = [target for target in scan.targets if target.label == "crate"]
    assert crates and all(0.5 < each.length < 1.5 and each.points > 50 for each in crates)


@pytest.mark.parametrize(
    ("words", "finding"),
    [("{}", "lacks a label"), ("crate={}", "120 m long"), ("crate={}.ply@1", "crate@home")],
)
def test_a_bad_mesh_is_refused(words, finding, cli, crate, tmp_path):
    run = cli("simulate", "--mesh", words.format(crate), "-o", tmp_path)
    assert (run.code, finding in run.err, list(tmp_path.iterdir())) == (1, True, [])


def test_boulders_are_outlined_and_dunes_are_not():
    grid = Grid(-4, -4, 0.04, 200, 200)
    x, y = np.meshgrid(grid.x, grid.y)
    domes = [np.sqrt((r * r - (x - at) ** 2 - y**2).clip(0)) for at, r in ((-2, 0.3), (1.5, 0.7))]
    stones = outline_stones(Terrain(grid, 0.15 * np.sin(2 * y) + sum(domes))).stones
    radii = np.sqrt(np.bincount(stones.ravel())[1:] / np.pi) * grid.cell
    assert sorted(radii) == pytest.approx([0.3, 0.7], abs=0.12)


def test_a_rock_fields_boulders_stand_on_its_bed():
    rng = np.random.default_rng(0)
    rocky = rock_field(rng, bed := make_terrain(rng, "flat", 6))
    assert rocky.stones.max() > 3
    assert np.median((rocky.z - bed.z)[rocky.stones > 0]) > 0.1
