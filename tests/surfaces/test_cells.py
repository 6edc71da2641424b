import numpy as np
import pytest
from scipy import ndimage

from leadline.core.grid import Grid
from leadline.surfaces.cells import Cells, area_where
from leadline.surfaces.coverage import Coverage
from leadline.surfaces.polygons import convex_outline, inside_convex, signed_distance


def test_patches_match_scipy_labels():
    rng = np.random.default_rng(0)
    present, chosen = rng.random((2, 17, 23)) < 0.8
    cells = Cells(Grid(0, 0, 1, 17, 23), np.flatnonzero(present))
    expected, count = ndimage.label(present & chosen)
    pairs = np.unique(np.c_[cells.patches(chosen[present]), expected[present]], axis=0)
    assert len(pairs) == len(set(pairs[:, 0])) == count + 1


def test_work_on_a_diagonal_follows_its_length():
    asked = []

    def near_diagonal(xy, slack):
        asked.append(len(xy))
        return np.abs(xy[:, 0] - xy[:, 1]) / np.sqrt(2) <= 1 + slack

    cells = Cells.where(Grid(0, 0, 1, 20_000, 20_000), near_diagonal)
    assert len(cells) == 3 * 20_000 - 2
    assert sum(asked) < 10 * len(cells)


def test_quartering_finds_what_asking_every_cell_finds():
    rng = np.random.default_rng(0)
    xy = np.r_[rng.uniform(0, 6, (3000, 2)), rng.uniform(0, 20, (300, 2))]
    grid, measured = Grid(-1, -1, 0.07, 301, 277), Coverage(xy, 0.11, reach=0.3)
    expected = np.flatnonzero(measured(grid.centres()))
    np.testing.assert_array_equal(Cells.where(grid, measured).index, expected)
    assert area_where(grid, measured) == pytest.approx(len(expected) * 0.07**2, rel=0.05)


def test_inside_a_convex_outline_is_where_the_signed_distance_is_negative():
    rng = np.random.default_rng(0)
    places = rng.uniform(-1, 2, (2000, 2))
    for corners in (rng.random((3, 2)), rng.random((50, 2)), rng.integers(0, 2, (50, 2)) * 1.0):
        outline = convex_outline(corners)
        assert (inside_convex(outline, places) == (signed_distance(outline, places) < 0)).all()


def test_gaps_are_what_a_closing_adds():
    mask = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(60, 80)), 2) > 0
    cells = Cells(Grid(west=0, south=0, cell=1, rows=60, columns=80), np.flatnonzero(mask))
    expected = ndimage.binary_closing(mask, iterations=3) & ~mask
    assert expected.any() and cells.gaps(3).index.tolist() == np.flatnonzero(expected).tolist()
