"""Targets from a cloud in which a field gives each point's class."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.footprint import Footprint
from leadline.core.labelled import LabelledScan
from leadline.core.targets import Target, Targets
from leadline.io.points.recorded import field_name

CELL = 0.05
GAP = 0.35  # points of one class nearer than this are one object; a tire's own shadow is as wide
FEWEST_POINTS = 10


def label_by_field(cloud: PointCloud, field: str, names: Mapping[float, str]) -> LabelledScan:
    """A target for each connected group of points with a named value. The rest are no object."""
    codes = _field(cloud, field)
    if not names:
        values = ", ".join(f"{value:g}" for value in np.unique(codes)[:12])
        raise LeadlineError(
            f"{cloud.source}: field {field} holds {values}; "
            "say which are objects with `names=`, such as 1=tire,2=drum."
        )
    numbers = np.zeros(len(cloud), dtype=np.uint32)
    targets: list[Target] = []
    for code, name in names.items():
        rows = np.flatnonzero(codes == code)
        for members in _groups(cloud.xyz[rows]):
            targets.append(_target(str(len(targets) + 1), name, cloud.xyz[rows[members]]))
            numbers[rows[members]] = len(targets)
    labelled = replace(cloud, fields={"target": numbers})
    return LabelledScan(labelled, Targets(tuple(targets), cloud.frame))


def _field(cloud: PointCloud, field: str) -> Array:
    values = cloud.fields.get(field_name(field, ()))
    if values is not None and values.ndim == 1:
        return values
    raise LeadlineError(
        f"{cloud.source}: has no field named {field}; "
        f"choose among its own: {', '.join(cloud.fields) or 'none'}."
    )


def _groups(xyz: Array) -> Iterator[Array]:
    if not len(xyz):
        return
    cells, cell_of = np.unique(np.floor(xyz / CELL), axis=0, return_inverse=True)
    first, second = KDTree(cells).query_pairs(GAP / CELL, output_type="ndarray").T
    links = sparse.coo_array((np.ones(len(first), bool), (first, second)), (len(cells),) * 2)
    group = sparse.csgraph.connected_components(links, directed=False)[1][cell_of.ravel()]
    order = np.argsort(group, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        if len(members) >= FEWEST_POINTS:
            yield members


def _target(number: str, label: str, xyz: Array) -> Target:
    box, (bottom, top) = Footprint.around(xyz, trim=0.005), np.quantile(xyz[:, 2], (0.01, 0.99))
    return Target(
        id=number,
        label=label,
        score=1.0,
        x=box.x,
        y=box.y,
        z_top=float(top),
        z_bed=float(bottom),
        length=max(box.length, CELL),
        width=max(box.width, CELL),
        height=max(float(top - bottom), CELL),
        heading_deg=box.heading_deg,
        points=len(xyz),
    )
