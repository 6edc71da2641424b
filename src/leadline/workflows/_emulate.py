"""Emulated devices over a simulated bed, to rehearse a scan through the real drivers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from leadline.devices.emulators.head import Head, misaligned
from leadline.devices.emulators.rig import EmulatedRig, write_rig_file
from leadline.simulation.rig import SimulatedRig
from leadline.simulation.tank import load_bed

RANGE_IN_DEPTHS = 4


@contextmanager
def emulate(
    output: Path | str = "emulated.toml",
    *,
    sounder: str = "s500",
    servos: str = "maestro",
    bed: Path | str = "hole",
    udp: bool = False,
    beam_deg: float = 5.0,
    noise_m: float = 0.001,
    dropouts: float = 0.0,
    false_echoes: float = 0.0,
    threshold_db: float | None = None,
    fade_deg: float | None = None,
    mounting_error_deg: float = 0.0,
    seed: int = 0,
) -> Iterator[EmulatedRig]:
    """Serve emulated devices for as long as a `with` block lasts. It needs Linux or macOS.

    Args:
        output: the rig file to write, which reaches them.
        sounder, servos: the drivers' names, as in a rig file.
        bed: as for `load_bed`.
        udp: serve the sounder on loopback UDP.
        beam_deg, noise_m, dropouts, false_echoes, threshold_db, fade_deg, seed: as for
            `SimulatedRig`.
        mounting_error_deg: a lean and a tilt zero that the rig file omits.

    Yields:
        The devices, with the head that they share.

    >>> from leadline.devices import read_rig
    >>> with emulate("rig.toml", servos="dynamixel"):
    ...     read_rig("rig.toml").config.servos.driver
    'dynamixel'
    """
    world = SimulatedRig(
        load_bed(bed),
        beam_deg,
        noise_m,
        dropouts=dropouts,
        false_echoes=false_echoes,
        seed=seed,
        threshold_db=threshold_db,
        fade_deg=fade_deg,
    )
    head = Head(world.echo, misaligned(mounting_error_deg))
    with closing(EmulatedRig(head, sounder, servos, udp)) as rig:
        max_range_m = min(max(round(-RANGE_IN_DEPTHS * world.bed.span[0], 1), 1), 1000)
        write_rig_file(Path(output), world.bed.radius, rig.tables(beam_deg, max_range_m))
        yield rig
