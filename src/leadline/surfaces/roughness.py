"""Learning the variogram of a survey, and how rough and how noisy it is from place to place."""

from dataclasses import dataclass, replace
from math import exp
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from leadline.core.arrays import Array
from leadline.surfaces.kriging import Variogram, solve
from leadline.surfaces.neighbours import in_batches, nearest, plan_tree
from leadline.surfaces.nodes import Nodes

BLOCK = 16  # nodes in a block, whose likelihood is exact
_FITTED_BLOCKS = 192
_NUDGE = 1e-5
_WIDE = 6  # a third of the fitted blocks take every sixth neighbour, to see longer distances
_ANCHORS = 12_000  # places at which roughness is estimated, unless that leaves nodes out
_POOLED_BLOCKS = 5
_POOLED_NODES = 24  # overlapping blocks together are worth this many nodes
_SCALE_STEP = 1.4
_GRAIN = 0.2  # heights are alike half as far again along a crest as across it
_ROCK_RATIO = 0.06  # of noise to roughness
_SPARSE = 4000  # nodes; with fewer, too few lie on rock to show its grain
_QUIETEST = 1e-12  # variance in m²: a micrometre


@dataclass(frozen=True)
class Texture:
    """A survey's variogram, its unit of distance, and its typical noise over roughness."""

    variogram: Variogram
    unit: float
    ratio: float


class _Kind(NamedTuple):
    """A kind of bed: its noise over roughness, and the variogram's fields that vary locally."""

    ratio: float
    rough: float
    stretch: float
    shear: float


def learn_texture(nodes: Nodes) -> Texture:
    """Maximise the restricted likelihood of a sample of blocks, each with its own scale."""
    centres = nodes.xyz[np.linspace(0, len(nodes) - 1, _FITTED_BLOCKS).astype(int)]
    distance, rows = nearest(nodes.tree, centres, BLOCK * _WIDE)
    unit = float(np.median(distance[:, 3]))
    blocks = rows[:, :BLOCK].copy()
    blocks[::3] = rows[::3, :: rows.shape[1] // BLOCK][:, :BLOCK]
    # A trial and its nudges along each parameter are solved together, each on a copy of the blocks.
    nudges = _NUDGE * np.eye(6, 5, -1)
    parts = *nodes.around(centres, blocks.T, unit), 1 / nodes.counts[blocks.T]
    x, y, z, shares = (np.tile(part.astype(float), len(nudges)) for part in parts)

    def cost_and_gradient(values: Array) -> tuple[float, Array]:
        trials = values + nudges
        length, ratio, power, stretch, shear = np.repeat(trials.T, len(blocks), axis=1)
        variogram = Variogram(np.exp(length), power, 0.0, stretch, shear)
        fit = solve(variogram.covariance(x, y), np.exp(ratio) * shares, z)
        deviance = (BLOCK - 1) * np.log(fit.misfit + _QUIETEST) + fit.log_determinant
        costs = deviance.reshape(len(trials), -1).mean(axis=1) + 0.2 * (trials[:, 3:] ** 2).sum(1)
        return costs[0], (costs[1:] - costs[0]) / _NUDGE

    bounds = [(-1, 3.5), (-8, 8), (0.05, 0.97), (-1, 1), (-1, 1)]
    start, options = [1, 0, 0.6, 0, 0], {"ftol": 1e-5, "maxiter": 20}
    best = minimize(cost_and_gradient, start, jac=True, bounds=bounds, options=options).x.tolist()
    return Texture(Variogram(exp(best[0]), best[2], 0.0, *best[3:]), unit, exp(best[1]))


def local_variances(nodes: Nodes, texture: Texture, grained: bool, share: float) -> Array:
    """(5, n): at each node, a sounding's noise variance, the variogram's factor, and its rough
    share, stretch and shear. With `grained`, the last two follow local crests and banks.

    The nodes may be only a `share` of the survey's.
    """
    in_survey = len(nodes) / share
    stride = int(np.clip(in_survey // _ANCHORS, 2, BLOCK))
    anchors, kinds = nodes.xyz[::stride], _kinds_of_bed(texture, grained)
    evidence = in_batches(lambda batch: _block_evidence(nodes, batch, texture, kinds), anchors)
    pooled = nearest(plan_tree(anchors), anchors, _POOLED_BLOCKS)[1].T
    evidence = evidence[pooled].mean(axis=0)
    variances = _posterior_means(evidence[:, 0], evidence[:, 1], kinds)
    if in_survey < _SPARSE:
        variances = _plain_where_rocky(variances)
    before = np.arange(len(nodes)) // stride
    after = np.minimum(before + 1, len(anchors) - 1)
    x, y, _ = nodes.xyz.T
    gaps = [(x - x.take(stride * i)) ** 2 + (y - y.take(stride * i)) ** 2 for i in (before, after)]
    return variances.T.take(np.where(gaps[0] <= gaps[1], before, after), axis=1)


def _plain_where_rocky(variances: Array) -> Array:
    """Move bed that is much rougher than usual, and may be rock, to the plain linear variogram."""
    noise, scale, rough, _, _ = variances.T
    share = (np.log(scale / np.median(scale)) / 2).clip(0, 1) * (8 * rough).clip(max=1)
    plain = np.zeros_like(variances)
    total = scale + noise  # at one spacing, which the move must not lessen
    plain[:, 0], plain[:, 1], plain[:, 2] = _ROCK_RATIO * total, total, 1
    return variances + share[:, None] * (plain - variances)


def _kinds_of_bed(texture: Texture, grained: bool) -> list[_Kind]:
    ratio = texture.ratio
    stretch, shear = float(texture.variogram.stretch), float(texture.variogram.shear)
    kinds = [_Kind(ratio * 6.0**step, 0, stretch, shear) for step in range(-3, 3)]
    kinds += [_Kind(_ROCK_RATIO, 1, 0, 0), _Kind(1, 1, 0, 0)]
    if grained:
        for along, across in ((_GRAIN, 0), (-_GRAIN, 0), (0, _GRAIN), (0, -_GRAIN)):
            kinds += [_Kind(ratio / 6, 0, along, across), _Kind(_ROCK_RATIO, 1, along, across)]
    return kinds


def _block_evidence(nodes: Nodes, centres: Array, texture: Texture, kinds: list[_Kind]) -> Array:
    """(m, 2, kinds): the misfit and log determinant of the block round each centre."""
    rows = nodes.nearest(centres, BLOCK)[1]
    x, y, z = nodes.around(centres, rows, texture.unit)
    shares = 1 / nodes.counts[rows]
    evidence, last = [], None
    for ratio, rough, stretch, shear in kinds:
        variogram = replace(texture.variogram, rough=rough, stretch=stretch, shear=shear)
        if variogram != last:
            covariance, last = variogram.covariance(x, y), variogram
        evidence.append(solve(covariance, ratio * shares, z)[2:])
    return np.array(evidence).T


def _posterior_means(misfit: Array, log_determinant: Array, kinds: list[_Kind]) -> Array:
    """Weigh a table of (kind, scale) pairs at each anchor.

    The prior over the table is learnt from the survey itself, so an even bed gets one value
    throughout and a bed of sand and rock gets both.
    """
    ratio, *shape = np.array(kinds).T
    best = np.maximum(misfit / (BLOCK - 1), _QUIETEST / (1 + ratio))
    scales = _ladders(best)
    best = np.minimum(best, scales[:, -1]).astype(np.float32)

    def likelihood(rows: Array) -> Array:
        deviance = best[rows, :, None] / scales + np.log(scales)
        deviance += log_determinant[rows, :, None] / (BLOCK - 1)
        deviance = deviance.reshape(len(rows), -1)
        deviance -= deviance.min(axis=1, keepdims=True)
        return np.exp(np.maximum(-_POOLED_NODES / 2 * deviance, -25))

    prior = _learn_prior(likelihood(np.arange(0, len(best), len(best) // 1000 + 1)))
    parts = [scales * ratio[:, None], scales, *(field[:, None] for field in shape), 1]
    values = prior * np.array(np.broadcast_arrays(*parts), np.float32).reshape(len(parts), -1)
    sums = in_batches(
        lambda rows: np.einsum("mc,vc->mv", likelihood(rows), values), np.arange(len(best))
    )
    return sums[:, :-1] / sums[:, -1:]


def _ladders(best: Array) -> Array:
    """(kinds, rungs) scales that span the anchors' best ones and pass through the typical one."""
    typical = np.median(best, axis=0)
    reach = np.log(best / typical) / np.log(_SCALE_STEP)
    steps = np.arange(max(np.floor(reach.min()), -30), min(np.ceil(reach.max()), 70) + 1)
    return (typical[:, None] * _SCALE_STEP**steps).astype(np.float32)


def _learn_prior(likelihood: Array) -> Array:
    """Mixture weights by expectation-maximisation, leaving rare kinds of bed possible."""
    anchors, entries = likelihood.shape
    prior = np.full(entries, 1 / entries, np.float32)
    for _ in range(20):
        prior *= np.einsum("m,mc->c", 1 / np.einsum("mc,c->m", likelihood, prior), likelihood)
        prior = prior / anchors + 1e-3 / entries
    return prior
