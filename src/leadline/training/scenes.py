"""The scenes that the default detector learns from."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from leadline.core.cloud import PointCloud
from leadline.core.labelled import LabelledScan
from leadline.core.targets import Targets
from leadline.simulation.backgrounds import lay_into, measured_terrain
from leadline.simulation.beds import Terrain
from leadline.simulation.families import draw_setting
from leadline.simulation.meshes import Mesh
from leadline.simulation.piles import simulate_pile
from leadline.simulation.rough import rough_stock, simulate_rough
from leadline.simulation.varied import simulate_varied
from leadline.training.examples import (
    Example,
    cached_example,
    is_varied,
    make_example,
    without_arcs,
)

LAID_EVERY, LAID_SIDE = 12, 16.0  # one scene in so many is a square of a measured bed's soundings
WIDEST_TERRAIN = 100.0  # metres of a measured bed that are gridded


@dataclass(frozen=True, eq=False)
class SceneMix:
    """Varied and rough scenes in turn, with a few crops round piles and a few measured beds.

    Attributes:
        backgrounds: surveys with no debris. Their shape outlines their boulders, and all else in
            them is taught as bed.
    """

    meshes: Sequence[Mesh] = ()
    backgrounds: Sequence[PointCloud] = ()

    def scan(self, seed: int) -> LabelledScan:
        if self.backgrounds and seed % LAID_EVERY == 0:
            return self._laid(seed)
        if not is_varied(seed):
            return simulate_pile(seed)
        if seed % 5 < 3:
            return simulate_rough(seed, self.meshes, self._terrains)
        return simulate_varied(seed)

    def example(self, cache: Path, seed: int) -> Example:
        def make() -> Example:
            echoes = without_arcs(scan := self.scan(seed))
            return make_example(echoes or scan, undone=echoes is not None)

        return cached_example(cache / f"scene-{seed}-{self.digest}.npz", make)

    @cached_property
    def digest(self) -> str:
        """Differs whenever the meshes or the beds do."""
        facts = [(mesh.label, mesh.cell, float(mesh.distances.sum())) for mesh in self.meshes]
        facts += [("bed", len(bed), float(bed.xyz.sum())) for bed in self.backgrounds]
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:8]

    def provenance(self) -> str:
        counts = {"mesh(es)": len(self.meshes), "measured bed(s)": len(self.backgrounds)}
        used = " and ".join(f"{count} {kind}" for kind, count in counts.items() if count)
        return used and f" The scenes used {used}."

    @cached_property
    def _terrains(self) -> list[Terrain]:
        terrains = []
        for bed in self.backgrounds:
            away = np.abs(bed.xyz - np.median(bed.xyz, axis=0))[:, :2].max(axis=1)
            terrains.append(measured_terrain(bed.xyz[away < away.min() + WIDEST_TERRAIN / 2]))
        return terrains

    def _laid(self, seed: int) -> LabelledScan:
        rng = np.random.default_rng([seed, 4])
        cloud = self.backgrounds[seed // LAID_EVERY % len(self.backgrounds)]
        inside = np.abs(cloud.xyz - rng.choice(cloud.xyz))[:, :2].max(axis=1) < LAID_SIDE / 2
        bed = LabelledScan(replace(cloud, xyz=cloud.xyz[inside], fields={}), Targets(()))
        stock = rough_stock(draw_setting(seed).tires, self.meshes)
        return lay_into(rng, bed, rng.choice([0.05, 0.2, 0.3]), stock, boulders=True)
