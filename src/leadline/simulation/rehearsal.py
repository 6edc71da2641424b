"""Emulated devices over a simulated bed, to rehearse a scan through the real drivers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from leadline.devices.emulators.head import Head
from leadline.devices.emulators.rig import EmulatedRig, write_rig_file
from leadline.devices.geometry import Axis, Geometry
from leadline.simulation.rig import SimulatedRig

RANGE_IN_DEPTHS = 4


def misaligned(error_deg: float) -> Geometry:
    """A rig whose pan axis leans by this angle, and whose tilt zero is off by as much."""
    tilt = Axis(zero_deg=error_deg)
    return Geometry(tilt=tilt, lean_x_deg=0.8 * error_deg, lean_y_deg=-0.6 * error_deg)


@contextmanager
def rehearsal(
    world: SimulatedRig,
    rig_file: Path,
    sounder: str = "s500",
    servos: str = "maestro",
    udp: bool = False,
    mounting_error_deg: float = 0.0,
) -> Iterator[EmulatedRig]:
    """Serve devices that hear what `world` would, and write the rig file that reaches them."""
    head = Head(world.echo, misaligned(mounting_error_deg))
    with closing(EmulatedRig(head, sounder, servos, udp)) as rig:
        max_range_m = min(max(round(-RANGE_IN_DEPTHS * world.bed.span[0], 1), 1), 1000)
        write_rig_file(rig_file, world.bed.radius, rig.tables(world.beam_deg, max_range_m))
        yield rig
