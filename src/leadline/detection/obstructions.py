"""Solids too large for the network, which cuts a car or a wreck into doubtful pieces."""

from dataclasses import replace

import numpy as np

from leadline.clouds.segmentation import Segmentation
from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.detection.candidates import Candidate, held_by
from leadline.detection.measure import LARGE, TALL

SURE = 0.9


def join_obstructions(
    candidates: list[Candidate], found: Segmentation, decks: list[Array], xyz: Array
) -> list[Candidate]:
    """Make each such solid one candidate. Whatever surely lies on it stays another."""
    for rows in found.solids:
        is_deck = any(rows is deck for deck in decks)
        is_tall = np.count_nonzero(found.height[rows] > TALL) > 0.1 * len(rows)
        if not (is_deck or is_tall or _is_large_block(xyz[rows])):
            continue
        inside = held_by([Candidate(rows)], len(xyz))
        pieces = [c for c in candidates if inside[c.rows].mean() > 0.4]
        sure = [c for c in pieces if c.sureness > SURE and (not is_deck or _is_cargo(c))]
        compact = sum(len(c.rows) for c in sure if c.label != "pipe")
        if not is_deck and compact >= 0.5 * len(rows):
            continue
        kept = [replace(c, on_deck=is_deck) for c in sure if c.label != "pipe"]
        candidates = [c for c in candidates if c not in pieces] + kept
        for piece in pieces:
            inside[piece.rows] = True
        if (body := inside & ~held_by(candidates, len(xyz))).any():
            candidates.append(Candidate(np.flatnonzero(body)))
    return candidates


def _is_cargo(candidate: Candidate) -> bool:
    """A wreck's own parts pass for these labels."""
    return candidate.label not in ("pipe", "block", "boulder", "unknown")


def _is_large_block(xyz: Array) -> bool:
    """Whether a solid fills a large rectangle, as a heap of boulders or tires does not."""
    if np.hypot(*np.ptp(xyz[:, :2], axis=0)) < LARGE[0]:
        return False
    box = Footprint.around(xyz, trim=0.002)
    return box.length >= LARGE[0] and box.width >= LARGE[1] and box.filled_by(xyz) >= 0.8
