"""The vertices of an OFF mesh, which BlueView scanners write, through trimesh."""

from pathlib import Path

from leadline.core.errors import require
from leadline.io.points.recorded import Recorded, decoding


def read(path: Path) -> Recorded:
    off = require("trimesh.exchange.off", "formats")
    with decoding(path, "OFF"), path.open("rb") as file:
        return Recorded(off.load_off(file)["vertices"].reshape(-1, 3))
