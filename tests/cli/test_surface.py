import numpy as np
import pytest
import rasterio


def read_bands(path, *places):
    with rasterio.open(path) as file:
        return np.array(list(file.sample(places)))


def test_a_spike_stays_put_in_an_asymmetric_grid(cli, tmp_path):
    x, y = np.meshgrid(500_000.5 + np.arange(4), 5_572_000.5 + np.arange(3))
    z = np.zeros((3, 4))
    z[0, 2] = 1
    np.savetxt(tmp_path / "in.xyz", np.c_[x.ravel(), y.ravel(), z.ravel()], "%.3f")
    options = "--cell", 1, "--crs", "EPSG:32630"
    assert cli("surface", tmp_path / "in.xyz", "-o", tmp_path / "bed.tif", *options).code == 0
    with rasterio.open(tmp_path / "bed.tif") as file:
        assert (file.shape, file.crs.to_epsg()) == ((3, 4), 32630)
        assert file.descriptions == ("elevation", "sigma", "shoalest")
        assert file.xy(*np.unravel_index(file.read(1).argmax(), (3, 4))) == (x[0, 2], y[0, 2])


def test_depths_in_feet_with_a_gap_and_a_stray_fix(cli, tmp_path):
    xy = np.random.default_rng(0).uniform(0, 100, (4000, 2))
    xy = np.r_[xy[np.hypot(*(xy - 50).T) > 15], [[4e6, 4e6]]]
    np.savetxt(tmp_path / "in.xyz", np.c_[xy, 20 + 0.5 * xy[:, 0] + 0.2 * xy[:, 1]], "%.4f")
    result = cli("surface", tmp_path / "in.xyz", "-o", tmp_path / "b.tif", "--units=ft", "--z-down")
    assert result.code == 0 and "far outside" in result.err
    with rasterio.open(tmp_path / "b.tif") as file:
        assert max(file.shape) < 200
        x, y = file.xy(*file.index(20, 70))
    measured, gap = read_bands(tmp_path / "b.tif", (x, y), (50, 50))
    assert measured[0] == pytest.approx(-0.3048 * (20 + 0.5 * x + 0.2 * y), abs=0.002)
    assert np.isnan(gap).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--cell", 0), "cell: is 0"),
        (("--cell", 1e-4), "past the limit"),
        (("--max-gap", -1), "--max-gap"),
        (("--rig", "rig.toml"), "applies to one ping log"),
    ],
)
def test_a_refusal_leaves_the_earlier_grid_whole(cli, tmp_path, options, cause):
    np.savetxt(
        tmp_path / "in.xyz",
        np.random.default_rng(0).uniform(0, 10, (30, 3)),
        header="x y elevation",
    )
    (tmp_path / "bed.tif").write_text("earlier")
    result = cli("surface", tmp_path / "in.xyz", "-o", tmp_path / "bed.tif", *options)
    assert result.code == 1 and cause in result.err
    assert (tmp_path / "bed.tif").read_text() == "earlier"


@pytest.mark.parametrize("strategy", ["adaptive", "max-sigma"])
def test_a_log_is_mapped_on_its_scans_grid_without_the_beams_bias(cli, tmp_path, strategy):
    cli("scan", "--simulate", "flat", "--strategy", strategy, "--pings", 40, "-o", tmp_path)
    assert cli("surface", tmp_path / "pings.csv", "-o", tmp_path / "bed.tif").code == 0
    with (
        rasterio.open(tmp_path / "surface.tif") as scan,
        rasterio.open(tmp_path / "bed.tif") as bed,
    ):
        assert (bed.shape, bed.transform) == (scan.shape, scan.transform)
        assert np.nanmax(np.abs(bed.read(1) + 0.5)) < 0.003
