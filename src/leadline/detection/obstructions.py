"""Solids too large for the network, which cuts a car or a wreck into doubtful pieces."""

from dataclasses import replace

import numpy as np

from leadline.clouds.segmentation import Segmentation
from leadline.core.arrays import Array
from leadline.core.footprint import Footprint
from leadline.detection.candidates import Candidate, held_by
from leadline.detection.measure import LARGE, TALL

SURE = 0.9
LOWEST_DECK = 0.45  # metres; lower parts of a solid may be debris that lies against it


def join_obstructions(
    candidates: list[Candidate], found: Segmentation, decks: list[Array], xyz: Array
) -> list[Candidate]:
    """Make each such solid one candidate. What lies on it or against it stays another."""
    for rows in found.solids:
        is_deck = any(rows is deck for deck in decks)
        is_tall = np.count_nonzero(found.height[rows] > TALL) > 0.1 * len(rows)
        if not (is_deck or is_tall or _is_large_block(xyz[rows])):
            continue
        inside = held_by([Candidate(rows)], len(xyz))
        pieces = [c for c in candidates if inside[c.rows].mean() > 0.4]
        sure = [c for c in pieces if c.sureness > SURE and c.label != "pipe"]
        if not is_deck and sum(len(c.rows) for c in sure) >= 0.5 * len(rows):
            continue
        top, kept = np.quantile(found.height[rows], 0.9), []
        for piece in pieces:
            low, high = np.quantile(found.height[piece.rows], (0.1, 0.9))
            if is_deck and low > LOWEST_DECK:
                kept += [replace(piece, on_deck=True)] * (piece in sure and _is_cargo(piece))
            elif piece in sure or (high < 0.6 * top and (_is_cargo(piece) or piece.sureness > 0.7)):
                kept.append(piece)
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
    return box.length >= LARGE[0] and box.width >= LARGE[1] and box.filled_by(xyz) >= 0.85
