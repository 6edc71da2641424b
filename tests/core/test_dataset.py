import sys

import numpy as np
import pytest
from pyproj import CRS

from leadline import Frame, LeadlineError
from leadline.core.dataset import to_xarray
from leadline.core.grid import Grid

FOOT = 1200 / 3937


def test_a_data_set_is_in_the_units_of_its_crs():
    grid = Grid(1000 * FOOT, 2000 * FOOT, 2 * FOOT, rows=3, columns=4)
    x, y = grid.centres().T / FOOT
    data = to_xarray(grid, Frame(CRS("EPSG:2263+6360"), FOOT), elevation=x - y)
    assert data.elevation.sel(x=1007, y=2001, method="nearest") == pytest.approx(-994)
    assert CRS.from_cf(data.spatial_ref.attrs).to_epsg() == 2263


def test_without_xarray_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(LeadlineError, match=r'pip install "\.\[interop\]"'):
        to_xarray(Grid(0, 0, 1, 1, 1), Frame(), elevation=np.zeros(1))
