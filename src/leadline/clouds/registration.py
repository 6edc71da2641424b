"""Bringing the scans of several tripod stations into one frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation

from leadline.clouds import alignment
from leadline.clouds.alignment import Outline
from leadline.clouds.frames import join, to_frame
from leadline.clouds.orientation import check_upright
from leadline.clouds.poses import (
    UP,
    adjust,
    move,
    rotate_about,
    tilt_about,
    tilt_deg,
    turn_about,
    turn_deg,
)
from leadline.core.arrays import Array
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.progress import Progress, silent
from leadline.core.station import Station
from leadline.core.stream import Stream, as_stream
from leadline.core.threads import in_threads, one_blas_thread

MIN_POINTS = 100
MIDDLE_POINTS = 20_000
REACH, REACH_DEG, MAX_REACH = 2.5, 14.0, 20.0
LINK_M2 = 10.0  # a smaller overlap adds more bias from its edges than it adds knowledge
# How a table's positions are weighed against its headings: a pole GNSS, and a compass near steel.
POSITION_SIGMA = 0.5
HEADING_SIGMA_DEG = 5.0
HEAD_CENTRED = 2.0  # a scan whose median point is this near 0, 0 is in the scanner's own frame


@dataclass(frozen=True, eq=False)
class Placement:
    """What was done to one file.

    Attributes:
        pose: (4, 4), from the file's positions to the merged cloud's, in metres.
        shift, turn_deg, tilt_deg: the correction to the given placing: east, north and up at the
            head (without a table, at the middle of the scan), and clockwise.
        residual: the median distance between its surfaces and the other stations'.
        reference: the station that it is aligned with, directly or through others.
        problem: why its position and heading could not be fixed, or "".
    """

    name: str
    pose: Array
    shift: tuple[float, ...]
    turn_deg: float
    tilt_deg: float
    overlap_m2: float
    residual: float | None
    reference: str
    problem: str


@dataclass(frozen=True, eq=False)
class Registration:
    """All the points in input order, numbered by `point_source_id`, and a placement a file."""

    points: Stream
    placements: tuple[Placement, ...]

    @cached_property
    def cloud(self) -> PointCloud:
        """The points in memory."""
        return self.points.whole()

    @property
    def aligned(self) -> bool:
        """Whether the bed fixed every station."""
        return not any(each.problem for each in self.placements)

    @property
    def warnings(self) -> list[str]:
        """One for each station that it did not."""
        return [
            f"Warning: {each.name}: cannot fix the alignment, as {each.problem}. It keeps its "
            "given position and heading; check them, widen `reach=` or `reach_deg=`, or scan again "
            "with more overlap and a few solid objects in it."
            for each in self.placements
            if each.problem
        ]


@dataclass(eq=False)
class _Scan:
    """One station's files as they were placed, and the correction found so far."""

    name: str
    files: list[int]
    given: Outline
    centre: Array
    correction: Array = field(default_factory=lambda: np.eye(4))
    problem: str = ""
    links: dict[_Scan, tuple[Array, Array]] = field(default_factory=dict)

    @property
    def placed(self) -> alignment.Placed:
        return self.given, self.correction


@one_blas_thread
def register(
    clouds: Sequence[PointCloud | Stream],
    stations: Sequence[Station] | None = None,
    *,
    hold_first: bool = False,
    level_bed: bool = False,
    reach: float = REACH,
    reach_deg: float = REACH_DEG,
    progress: Progress = silent,
) -> Registration:
    """Align overlapping scans with one another.

    Args:
        clouds: the scans. As streams they may be larger than memory.
        stations: where each cloud's head stood. The aligned scans are then set where they fit all
            the stations best. Without it the clouds must share a rough frame, and the first stays.
        hold_first: keep the first scan exactly where its station puts it.
        level_bed: tilt the result so that the bed is level, as in a dredged berth.
        reach, reach_deg: how far from the given placing to search.
    """
    files = [as_stream(cloud) for cloud in clouds]
    _check(files, stations, reach, reach_deg)
    frame = stations[0].frame if stations else files[0].frame
    files = [replace(each, frame=frame) if stations else to_frame(each, frame) for each in files]
    placings = [_placing(each) for each in stations] if stations else [np.eye(4)] * len(files)
    to_local = np.eye(4)  # ICP turns about the origin, so that must be near
    to_local[:3, 3] = -move(placings[0], _middle(files[0])).round()
    scans = _thin(files, [to_local @ each for each in placings], stations, progress)

    groups = _chain(scans, reach, reach_deg, progress)
    if len(groups) > 1 and not stations:
        _refuse_unplaced(files)
    _settle(groups, fit_table=bool(stations) and not hold_first, level_bed=level_bed)

    progress(0.9, "measuring residuals")
    placements = _report(groups, files, [to_local @ each for each in placings], to_local)
    pairs = zip(files, placements, strict=True)
    merged = join([points.moved(partial(move, each.pose)) for points, each in pairs])
    return Registration(merged, placements)


def _check(
    clouds: Sequence[Stream], stations: Sequence[Station] | None, reach: float, reach_deg: float
) -> None:
    if stations and len(stations) != len(clouds):
        raise LeadlineError(f"stations: {len(stations)} for {len(clouds)} scans; give one a scan.")
    if len(clouds) < (1 if stations else 2):
        raise LeadlineError("register: needs two scans, or one and its station; name more files.")
    if not (1 <= reach <= MAX_REACH and 1 <= reach_deg <= 180):
        raise LeadlineError(
            f"reach: {reach:g} m and {reach_deg:g}° is out of range; "
            f"give 1 to {MAX_REACH:g} m and 1° to 180°."
        )
    for cloud in clouds:
        if len(cloud) < MIN_POINTS:
            raise LeadlineError(
                f"{cloud.source}: has {len(cloud)} points, too few to align; leave it out."
            )
        if stations and (cloud.frame.crs or np.abs(_middle(cloud)).max() > 1000):
            raise LeadlineError(
                f"{cloud.source}: is already on a map, not about its scanner; "
                "leave out `stations=`."
            )
        check_upright(cloud)


def _middle(cloud: Stream) -> Array:
    return np.median(cloud.sample(MIDDLE_POINTS).xyz, axis=0)


def _placing(station: Station) -> Array:
    angles = [90 - station.heading_deg, -station.pitch_deg, station.roll_deg]
    rotation = Rotation.from_euler("ZYX", angles, degrees=True)
    return rotate_about(np.zeros(3), rotation, [station.x, station.y, station.z])


def _thin(
    clouds: Sequence[Stream],
    placings: Sequence[Array],
    stations: Sequence[Station] | None,
    progress: Progress,
) -> list[_Scan]:
    """One scan for each station. Files with the same station, such as its tilts, move together."""
    files_at: dict[object, list[int]] = {}
    for at in range(len(clouds)):
        files_at.setdefault(stations[at] if stations else at, []).append(at)

    def thinned(files: list[int]) -> _Scan:
        name = clouds[files[0]].source
        moved = (move(placings[at], chunk.xyz) for at in files for chunk in clouds[at])
        given = alignment.outline(moved, move(placings[files[0]], _middle(clouds[files[0]])))
        if given is None:
            raise LeadlineError(f"{name}: shows too little bed to align; leave it out.")
        centre = placings[files[0]][:3, 3] if stations else np.median(given.bed, axis=0)
        return _Scan(name, files, given, centre)

    scans: list[_Scan] = []
    for scan in in_threads(thinned, files_at.values()):
        scans.append(scan)
        progress(0.4 * len(scans) / len(files_at), "thinning")
    return scans


def _chain(
    scans: list[_Scan], reach: float, reach_deg: float, progress: Progress
) -> list[list[_Scan]]:
    """Grow a group from the first scan. What cannot be fixed to it starts a group of its own."""
    waiting, groups = list(scans), list[list[_Scan]]()
    while waiting:
        groups.append(group := [waiting.pop(0)])
        while waiting:
            progress(0.9 - 0.5 * len(waiting) / len(scans), "aligning")
            if (scan := _add_one(group, waiting, reach, reach_deg)) is None:
                break
            waiting.remove(scan)
            group.append(scan)
        if len(group) > 2:
            _close_loops(group)
    return groups


def _add_one(
    group: list[_Scan], waiting: list[_Scan], reach: float, reach_deg: float
) -> _Scan | None:
    """Align the waiting scan that overlaps the group most, of those that the bed can fix."""
    # The first scan's own error swings the whole group; the rest of it shows by how much.
    start, fixed = np.linalg.inv(_fit_to_given(group)), [scan.placed for scan in group]
    for scan in sorted(waiting, key=lambda scan: -alignment.overlap((scan.given, start), fixed)):
        found = alignment.place((scan.given, start), fixed, reach, reach_deg)
        if not (scan.problem and found.problem == alignment.NO_OVERLAP):  # keep what is known
            scan.correction, scan.problem = found.pose, found.problem
        if not found.problem:
            nearest = max(group, key=lambda each: alignment.overlap(scan.placed, [each.placed]))
            scan.links[nearest] = alignment.refine(scan.placed, nearest.placed)
            scan.correction = nearest.correction @ scan.links[nearest][0]
            return scan
    return None


def _close_loops(group: list[_Scan]) -> None:
    """Run ICP on every pair that overlaps, and share out their disagreement."""
    links = {}
    for (i, earlier), (j, scan) in combinations(enumerate(group), 2):
        if earlier in scan.links:
            links[i, j] = scan.links[earlier]
        elif alignment.overlap(scan.placed, [earlier.placed]) >= LINK_M2:
            links[i, j] = alignment.refine(scan.placed, earlier.placed)
    for scan, pose in zip(group, adjust([each.correction for each in group], links), strict=True):
        scan.correction = pose


def _fit_to_given(group: list[_Scan], in_plan: bool = False) -> Array:
    """The motion of a whole group that best restores its given positions, headings and levels."""
    given = np.array([scan.centre for scan in group])
    found = np.array([move(scan.correction, scan.centre) for scan in group])
    vertical = np.mean([scan.correction[:3, 2] for scan in group], axis=0)
    shift = given.mean(axis=0) - found.mean(axis=0)
    if in_plan:
        vertical, shift[2] = UP, 0
    level = tilt_about(found.mean(axis=0), vertical, shift)
    # As complex numbers, each pair of offsets and each heading votes for a turn.
    to, start = ((each - given.mean(axis=0)) @ [1, 1j, 0] for each in (given, move(level, found)))
    turns = np.radians([turn_deg(scan.correction) for scan in group])
    lever = POSITION_SIGMA / np.radians(HEADING_SIGMA_DEG)
    vote = np.sum(to * start.conj()) + lever**2 * np.sum(np.exp(-1j * turns))
    return turn_about(given.mean(axis=0)[:2], float(np.angle(vote, deg=True))) @ level


def _refuse_unplaced(clouds: Sequence[Stream]) -> None:
    if all(np.hypot(*_middle(cloud)[:2]) < HEAD_CENTRED for cloud in clouds):
        raise LeadlineError(
            f"{clouds[-1].source}: every scan lies about its own head, and the bed cannot fix the "
            "alignment; give their positions and headings with `stations=`."
        )


def _settle(groups: list[list[_Scan]], fit_table: bool, level_bed: bool) -> None:
    """Set each group where its given placings say, and then level the bed if asked."""
    scans = [scan for group in groups for scan in group]
    if fit_table:
        _move_all(scans, _fit_to_given(groups[0]))
    for group in groups[1:]:  # a featureless bed still fixes height and tilt
        _move_all(group, _fit_to_given(group, group[0].problem == alignment.FEATURELESS))
    if level_bed:
        bed = np.concatenate([move(scan.correction, scan.given.bed) for scan in groups[0]])
        point, normal, _ = alignment.fit_slope(bed[:, :2], bed[:, 2])
        _move_all(scans, tilt_about(point, normal))


def _move_all(scans: list[_Scan], motion: Array) -> None:
    for scan in scans:
        scan.correction = motion @ scan.correction


def _report(
    groups: list[list[_Scan]],
    clouds: Sequence[Stream],
    placings: Sequence[Array],
    to_local: Array,
) -> tuple[Placement, ...]:
    scans = {scan: group[0] for group in groups for scan in group}
    placements = {}
    for scan, reference in scans.items():
        others = [each.placed for each in scans if each is not scan]
        area, gap = alignment.overlap(scan.placed, others), alignment.residual(scan.placed, others)
        for at in scan.files:
            placements[at] = Placement(
                name=clouds[at].source,
                pose=np.linalg.inv(to_local) @ scan.correction @ placings[at],
                shift=tuple((move(scan.correction, scan.centre) - scan.centre).tolist()),
                turn_deg=-turn_deg(scan.correction),
                tilt_deg=tilt_deg(scan.correction),
                overlap_m2=area,
                residual=gap,
                reference=reference.name,
                problem=scan.problem,
            )
    return tuple(placements[at] for at in sorted(placements))
