from types import SimpleNamespace

import numpy as np
import pyproj
import pytest

import leadline
from leadline.io.text import numbers


@pytest.fixture(params=["numpy", "polars", "parts"])
def read_text(request, tmp_path, monkeypatch):
    """Read some text as a small file is read, as a large one is, and as a huge one."""
    monkeypatch.setattr(numbers, "POLARS_BYTES", 1e9 if request.param == "numpy" else 0)

    def read(text, name="points.txt", **options):
        if request.param == "parts":
            monkeypatch.setattr(numbers, "PART_BYTES", 12 if len(text) < 1000 else len(text) // 2)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return leadline.read(tmp_path / name, **options)

    return read


@pytest.fixture(scope="session")
def lake():
    """120 soundings, 5 to 6 m deep, along a boat's winding track at 50° N, 4.1° W.

    `text(header, row)` writes them by a template of the names in `columns`.
    """
    rng, step = np.random.default_rng(0), np.arange(120)
    x, y = (20 + 20 * np.sin(step / 12)).round(2), (step / 4 + rng.uniform(0, 0.1, 120)).round(2)
    depth = (5 + x / 40 + rng.normal(0, 0.02, 120)).round(2)
    east, north = x + 421_080, y + 5_539_230
    lat, lon = pyproj.Transformer.from_crs(32630, 4326).transform(east, north)
    columns = {
        **{"i": step, "x": x, "y": y, "E": east, "N": north, "lat": lat, "lon": lon},
        **{"depth": depth, "z": -depth, "t": 36_000 + np.cumsum(rng.uniform(0.5, 1.5, 120))},
        **{"point": np.cumsum(rng.integers(1, 4, 120)), "shuffled": rng.permutation(120)},
        **{"west": -lon, "lat_min": lat % 1 * 60, "lon_min": -lon % 1 * 60},
        **{"lat_sec": lat * 60 % 1 * 60, "lon_sec": -lon * 60 % 1 * 60},
    }

    def text(header, row, **more):
        table = {**columns, **more}
        rows = (row.format(**{name: each[at] for name, each in table.items()}) for at in step)
        return "".join(f"{line}\n" for line in ([header] if header else []) + list(rows))

    return SimpleNamespace(text=text, xyz=np.c_[east, north, -depth], **columns)
