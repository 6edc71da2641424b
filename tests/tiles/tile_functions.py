"""Functions for workers to import."""

import os

from leadline import LeadlineError


def summary(tile):
    return tile.low.tolist(), tile.rows[tile.core].tolist(), float(tile.xyz.sum())


def dying_once(flag, tile):
    """Kills the first worker that takes a tile east of x = 50."""
    if tile.low[0] > 50:
        try:
            flag.touch(exist_ok=False)
        except FileExistsError:
            return summary(tile)
        os._exit(9)
    return summary(tile)


def refusing(tile):
    raise LeadlineError("tile: is no good; try another.")
