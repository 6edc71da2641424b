"""Large surveys, made small by lowering the sizes at which they are tiled and spooled."""

import numpy as np
import pytest
import rasterio

import leadline
from leadline import LeadlineError, PointCloud
from leadline.surfaces import tiled


def dunes(xy):
    return 0.3 * np.sin(xy[:, 0]) * np.cos(0.7 * xy[:, 1])


def survey(seed, count=30_000):
    rng = np.random.default_rng(seed)
    xy = rng.uniform(-10, 10, (count, 2))
    z = dunes(xy) + rng.normal(0, 0.01, count)
    return np.c_[xy, z].round(3)


@pytest.fixture
def in_tiles(monkeypatch):
    def start(spooled=False):
        monkeypatch.setattr(tiled, "WHOLE_POINTS", 10_000)
        monkeypatch.setattr(tiled, "TILE_POINTS", 9_000)
        monkeypatch.setattr(tiled, "_MARGIN", 27)
        if spooled:
            for name in (
                "tiles.job.HELD_POINTS",
                "io.points.files.HELD_POINTS",
                "io.rasters.blocks.HELD_CELLS",
            ):
                monkeypatch.setattr(f"leadline.{name}", 0)
            monkeypatch.setattr("leadline.core.stream.CHUNK_POINTS", 7_000)

    return start


@pytest.fixture
def surface(cli, tmp_path):
    """Run the command on points; gives its messages, and the grid's transform and bands."""

    def run(xyz, *options, **fields):
        leadline.write(PointCloud(xyz, fields=fields), tmp_path / "in.las")
        result = cli("surface", tmp_path / "in.las", "-o", tmp_path / "bed.tif", *options)
        assert result.code == 0, result.err
        assert sorted(path.name for path in tmp_path.iterdir()) == ["bed.tif", "in.las"]
        with rasterio.open(tmp_path / "bed.tif") as file:
            return result.err, file.transform, file.read()

    return run


def test_tiles_give_one_fits_grid_wherever_they_are_kept_or_run(surface, in_tiles, scheduler):
    xyz = survey(0)
    xyz = np.r_[xyz[np.hypot(xyz[:, 0], xyz[:, 1] - 4) > 1], [[9e3, 9e3, 0], [0, 0, 5], [1, 1, 9]]]
    classes = np.r_[np.full(len(xyz) - 1, 40), 18].astype(np.uint8)
    said, transform, whole = surface(xyz, classification=classes)
    np.testing.assert_array_equal(
        surface(xyz, "--scheduler", scheduler, classification=classes)[2], whole
    )

    in_tiles()
    said_of_tiles, transform_of_tiles, parts = surface(xyz, classification=classes)
    assert said_of_tiles.split("sigma")[0] == said.split("sigma")[0]
    assert transform_of_tiles == transform
    assert all(why in said for why in ("far outside", "soundings as noise", "Set aside 1 point"))
    np.testing.assert_array_equal(np.isnan(parts), np.isnan(whole))
    apart = np.abs(parts[0] - whole[0]) / whole[1]
    assert 0 < np.nanmedian(apart) < 0.2 and np.nanquantile(apart, 0.999) < 1
    assert np.nanmedian(parts[1] / whole[1]) == pytest.approx(1, abs=0.1)

    in_tiles(spooled=True)
    for options in ((), ("--scheduler", scheduler)):
        again = surface(xyz[::-1], *options, classification=classes[::-1])[2]
        np.testing.assert_array_equal(again, parts)


def test_a_stopped_run_keeps_the_earlier_grid_and_resumes(
    surface, in_tiles, cli, tmp_path, monkeypatch
):
    in_tiles(spooled=True)
    _, _, expected = surface(survey(0))
    earlier, fit, fitted = (tmp_path / "bed.tif").read_bytes(), tiled.fit_soundings, []

    def fit_two(*arguments):
        fitted.append(arguments)
        if len(fitted) > 2:
            raise LeadlineError("tile: was stopped.")
        return fit(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(tiled, "fit_soundings", fit_two)
        assert cli("surface", tmp_path / "in.las", "-o", tmp_path / "bed.tif").code == 1
    assert (tmp_path / "bed.tif").read_bytes() == earlier
    said, _, resumed = surface(survey(0))
    assert "Resumed from" in said
    np.testing.assert_array_equal(resumed, expected)


@pytest.mark.parametrize("tiles", [False, True])
def test_a_long_diagonal_keeps_its_cell(cli, in_tiles, tmp_path, tiles):
    along, across = np.random.default_rng(0).uniform(0, (600, 2), (20_000, 2)).T
    xy = np.c_[along + across, along - across]
    np.savetxt(tmp_path / "in.xyz", np.c_[xy, dunes(xy / 3)], "%.3f", header="x y elevation")
    if tiles:
        in_tiles()
    assert cli("surface", tmp_path / "in.xyz", "-o", tmp_path / "bed.tif").code == 0
    cells = leadline.read(tmp_path / "bed.tif").xyz
    assert 2400 / 0.5**2 < len(cells) < 60_000
    assert (tmp_path / "bed.tif").stat().st_size < 1e6
    assert np.median(np.abs(cells[:, 2] - dunes(cells / 3))) < 0.002
    refused = cli("surface", tmp_path / "in.xyz", "-o", tmp_path / "bed.tif", "--cell", 0.002)
    assert refused.code == 1 and "measured cells in one tile" in refused.err
