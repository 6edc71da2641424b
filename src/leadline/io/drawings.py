"""The lines of a CAD drawing, through ezdxf."""

from pathlib import Path

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError

_CURVES = "LINE LWPOLYLINE POLYLINE ARC CIRCLE ELLIPSE SPLINE"


def read_lines(path: Path) -> list[Array]:
    """Every line, polyline and curve of a DXF file, as (n, 2) corners in the drawing's unit."""
    from ezdxf.filemanagement import readfile
    from ezdxf.lldxf.const import DXFError
    from ezdxf.path import make_path

    try:
        drawn = readfile(path).modelspace().query(_CURVES)
        lines = [np.array(list(make_path(each).flattening(0.01))) for each in drawn]
    except (OSError, DXFError, TypeError, StopIteration) as error:
        raise LeadlineError(f"{path}: cannot be read as DXF ({error}); check the file.") from error
    if not lines:
        raise LeadlineError(f"{path}: holds no line or polyline; draw one outside any block.")
    return [line.reshape(-1, 3)[:, :2] for line in lines]
