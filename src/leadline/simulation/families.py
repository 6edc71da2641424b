"""The families of sensor, noise, bed and tire that varied scenes are drawn from."""

from typing import NamedTuple

import numpy as np

FAMILIES = {
    "geometry": {
        "tripod": 0.42,
        "distant": 0.14,
        "multibeam": 0.21,
        "side": 0.09,
        "scattered": 0.14,
        "camera": 0.0,
    },
    "noise": {"speckle": 0.31, "runs": 0.31, "jitter": 0.24, "footprint": 0.14, "cells": 0.0},
    "bed": {
        "rugged": 0.33,
        "dunes": 0.17,
        "rippled": 0.1,
        "flat": 0.09,
        "bank": 0.11,
        "rocky": 0.08,
        "stony": 0.06,
        "reef": 0.06,
        "ledges": 0.0,
    },
    "tires": {
        "shell": 0.3,
        "solid": 0.25,
        "torus": 0.24,
        "crushed": 0.14,
        "filled": 0.07,
        "lugged": 0.0,
    },
}
"""Each family's share of training scenes. Those with none are kept to test the shipped model."""

LOW_HEADS = ("tripod", "distant")
ARCS = ("speckle", "runs")
_ARCS_FROM_LOW_HEADS = 4.0  # times as likely, and from other sonars as many times less likely


class Setting(NamedTuple):
    """One family on each axis."""

    geometry: str
    noise: str
    bed: str
    tires: str


def draw_setting(seed: int) -> Setting:
    rng = np.random.default_rng([seed, 2])
    chosen: dict[str, str] = {}
    for axis, shares in FAMILIES.items():
        names, odds = list(shares), np.array(list(shares.values()))
        if axis == "noise":
            odds[np.isin(names, ARCS)] *= _ARCS_FROM_LOW_HEADS ** (
                1 if chosen["geometry"] in LOW_HEADS else -1
            )
        chosen[axis] = str(rng.choice(names, p=odds / odds.sum()))
    setting = Setting(**chosen)
    return setting._replace(noise="jitter") if setting.geometry == "scattered" else setting
