"""Showing which way each servo turns, which no flat floor can."""

import time
from collections.abc import Callable
from contextlib import closing

from leadline.devices.config import RigConfig
from leadline.devices.interrupts import stop_signals_interrupt
from leadline.devices.rig import open_rig

WATCHING_S = 3.0
SIGHTS = {
    (0, 0): "The head should point straight down. If it does not, set tilt.zero_deg.",
    (0, 30): "It should lean towards pan 0, the side you call +x. If not, flip tilt.reversed.",
    (45, 30): "It should turn anticlockwise, seen from above. If not, flip pan.reversed.",
}


def show_directions(config: RigConfig, say: Callable[[str], None] = print) -> None:
    """Move one joint at a time, saying what a watcher should see."""
    with stop_signals_interrupt(), closing(open_rig(config)) as rig:
        for joints, sight in SIGHTS.items():
            say(sight)
            rig.ping_joints(*joints)
            time.sleep(WATCHING_S)
