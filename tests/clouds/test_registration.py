from dataclasses import replace
from functools import cache

import laspy
import numpy as np
import pyproj
import pytest
from scipy.spatial.transform import Rotation

import leadline
from leadline import LeadlineError, PointCloud
from leadline.clouds.poses import adjust, rotate_about
from leadline.core.station import Station
from leadline.core.targets import PointClass
from leadline.simulation import sensors, surveys
from leadline.simulation.beds import Terrain
from leadline.simulation.echoes import Acoustics
from leadline.simulation.scene import Item, lay, make_scene
from leadline.simulation.solids import Box, Placed, Ring

SITE = np.array([500_000.0, 5_572_000, -12])
SPOTS = [(0, 0), (4.5, 1), (-1, 4.5)]
HIDDEN_TIRE = (3.0, -1.2)


@cache
def survey(kind="debris"):
    """Three heads, and each one's echoes about its head, level, with +x to the east."""
    rng = np.random.default_rng(7)
    scene = make_scene(rng, "rugged" if kind == "debris" else "flat", 16, 13)
    if kind == "debris":
        keep_clear = np.array([*SPOTS, HIDDEN_TIRE, (2, -0.8), (3.8, 0)])
        items = [
            item
            for item in scene.items
            if item.label and np.hypot(*(keep_clear - item.solid.at[:2]).T).min() > 1.6
        ]
        screen = Placed(Box((0.4, 1.8, 3.2)), surveys.head_above(scene, (1.8, -0.8), 0))
        tire = lay(rng, scene.terrain, Ring(0.45, 0.24, 0.26), np.array(HIDDEN_TIRE), 0)
        items += [Item(screen, PointClass.STRUCTURE), Item(tire, PointClass.OBJECT, "tire")]
        scene = replace(scene, items=tuple(items))
    else:
        grid = scene.terrain.grid
        ridges = np.tile(0.08 * np.sin(2 * grid.x), (grid.rows, 1)) * (kind == "ridges")
        scene = replace(scene, items=(), terrain=Terrain(grid, ridges.astype(np.float32)))
    heads = [surveys.head_above(scene, spot, 2.0) for spot in SPOTS]
    fans = [sensors.tripod(head, 0.7, 0.25, (-45.0, -15.0)) for head in heads]
    scans = [surveys.scan(rng, scene, each, Acoustics(arc_beams=6)).cloud.xyz for each in fans]
    return heads, [xyz - head for xyz, head in zip(scans, heads, strict=True)]


def turned(xyz, *angles_deg):
    return Rotation.from_euler("ZYX", angles_deg, degrees=True).apply(xyz)


def roughly_placed(kind="debris"):
    """The first scan in its place, the others 0.5 m and 5° out and tilted; and the truth."""
    heads, scans = survey(kind)
    errors = [
        ((0, 0, 0), (0, 0, 0)),
        ((5, 1.5, 0), (0.3, -0.4, 0.2)),
        ((-5, 0, -2), (0.5, 0, -0.3)),
    ]
    clouds = [
        PointCloud(turned(xyz, *angles) + head + SITE + shift, source=f"s{n}")
        for n, (xyz, head, (angles, shift)) in enumerate(zip(scans, heads, errors, strict=True))
    ]
    return clouds, np.concatenate([xyz + h + SITE for xyz, h in zip(scans, heads, strict=True)])


@cache
def registered():
    return leadline.register(roughly_placed()[0])


def error(xyz, truth):
    return np.quantile(np.linalg.norm(xyz - truth, axis=1), 0.99)


def test_stations_half_a_metre_and_five_degrees_out_register_within_3_cm():
    result = registered()
    assert result.aligned
    assert error(result.cloud.xyz, roughly_placed()[1]) < 0.03
    assert [each.turn_deg for each in result.placements] == pytest.approx([0, 5, -5], abs=0.2)
    assert all(0 < each.residual < 0.03 for each in result.placements)


def test_the_merged_scan_finds_a_tire_that_one_station_could_not_see():
    def labels_there(cloud):
        at = SITE[:2] + HIDDEN_TIRE
        return [t.label for t in leadline.detect(cloud) if np.hypot(t.x - at[0], t.y - at[1]) < 0.3]

    assert labels_there(roughly_placed()[0][0]) == []
    assert labels_there(registered().cloud) == ["tire"]


def test_the_order_of_points_and_their_chunks_change_nothing(monkeypatch):
    registered()
    monkeypatch.setattr("leadline.core.stream.CHUNK_POINTS", 9_000)
    rng = np.random.default_rng(0)
    shuffled = [cloud.select(rng.permutation(len(cloud))) for cloud in roughly_placed()[0]]
    for one, other in zip(
        leadline.register(shuffled).placements, registered().placements, strict=True
    ):
        assert (one.pose == other.pose).all()


@pytest.mark.parametrize("kind", ["mud", "ridges"])
def test_a_bed_that_cannot_fix_the_alignment_says_so_and_moves_nothing_in_plan(kind):
    result = leadline.register(roughly_placed(kind)[0][:2])
    second = result.placements[1]
    assert not result.aligned
    assert second.problem
    assert np.hypot(*second.shift[:2]) < 0.01
    assert abs(second.turn_deg) < 0.01
    if kind == "mud":
        assert np.median(result.cloud.xyz[result.cloud.fields["point_source_id"] == 2, 2]) == (
            pytest.approx(SITE[2], abs=0.02)
        )


def test_a_station_far_from_the_rest_is_kept_where_it_was():
    first, second, third = roughly_placed()[0]
    result = leadline.register([first, replace(third, xyz=np.add(third.xyz, (200, 0, 0))), second])
    assert ["overlap" in each.problem for each in result.placements] == [False, True, False]
    np.testing.assert_allclose(result.placements[1].shift, 0, atol=1e-9)


def test_a_table_averages_out_the_errors_of_its_rows():
    heads, scans = survey()
    errors = [(0.5, 0, 5), (-0.25, 0.4, -5), (-0.25, -0.4, 0)]
    stations = [
        Station(*np.add(head, (east, north, 0)), heading_deg=90 + turn)
        for head, (east, north, turn) in zip(heads, errors, strict=True)
    ]
    truth = np.concatenate([xyz + head for xyz, head in zip(scans, heads, strict=True)])
    clouds = [PointCloud(xyz) for xyz in scans]
    assert error(leadline.register(clouds, stations).cloud.xyz, truth) < 0.25
    assert error(leadline.register(clouds, stations, hold_first=True).cloud.xyz, truth) > 0.8


def test_attitude_follows_the_stated_conventions_and_one_stations_files_move_together():
    xyz = np.vstack([np.eye(3)[:2], survey()[1][0]])
    station = Station(10, 20, -3, heading_deg=0, pitch_deg=2, roll_deg=3)
    result = leadline.register([PointCloud(xyz), PointCloud(xyz[::2])], [station, station])
    ahead, left = result.cloud.xyz[:2] - (10, 20, -3)
    np.testing.assert_allclose(ahead, [0, 1, np.sin(np.radians(2))], atol=0.002)
    np.testing.assert_allclose(left, [-1, 0, np.sin(np.radians(3))], atol=0.002)
    assert (result.placements[0].pose == result.placements[1].pose).all()


def test_the_bed_can_be_levelled():
    tilted = PointCloud(turned(survey("mud")[1][0], 0, 3, -2))
    result = leadline.register([tilted], [Station(0, 0)], level_bed=True)
    assert result.placements[0].tilt_deg == pytest.approx(np.hypot(3, 2), abs=0.1)


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        (lambda xyz: xyz, "`stations=`"),
        (lambda xyz: xyz * (1, 1, -1), "z_down=True"),
        (lambda xyz: xyz[:3], "too few"),
    ],
)
def test_scans_that_cannot_be_merged_are_refused(change, remedy):
    with pytest.raises(LeadlineError, match=remedy):
        leadline.register([PointCloud(change(xyz)) for xyz in survey()[1][:2]])


def test_the_command_places_depth_down_scans_from_a_table_of_degrees(cli, tmp_path):
    heads, scans = survey()
    site, projection = np.array([700_000.0, 5_572_000, -12]), pyproj.Proj(32631)
    rows = ["Berth 4", "Station;Heading (°);Latitude;Longitude;Depth"]
    for n, (bearing, wrong) in enumerate([(30, 0), (200, 1)]):
        np.savetxt(
            tmp_path / f"s{n}.xyz", turned(scans[n], bearing - 90, 0, 0) * (1, 1, -1), "%.3f"
        )
        x, y, z = site + heads[n] + (0.5 * wrong, 0, 0)
        lon, lat = projection(x, y, inverse=True)
        true = bearing + 5 * wrong + projection.get_factors(lon, lat).meridian_convergence
        rows.append(f"S{n};{true:.3f};{lat:.9f};{lon:.9f};{-z:.3f}".replace(".", ","))
    (tmp_path / "stations.csv").write_text("\n".join(rows), encoding="utf-8")
    files, output = sorted(tmp_path.glob("*.xyz")), tmp_path / "merged.laz"
    options = ["--stations", tmp_path / "stations.csv", "--z-down", "--hold-first"]

    result = cli("register", *files, *options, "-o", output)
    assert (result.code, "aligned with s0.xyz" in result.out) == (0, True)
    las = laspy.read(output)
    assert las.header.parse_crs().to_epsg() == 32631
    assert error(las.xyz, site + np.concatenate([scans[n] + heads[n] for n in (0, 1)])) < 0.03
    assert (
        "no row for merged.laz" in cli("register", output, *options, "-o", tmp_path / "b.laz").err
    )
    assert "also an input" in cli("register", *files, "-o", files[0]).err


def test_adjustment_recovers_poses_from_exact_links():
    rng = np.random.default_rng(0)

    def random_pose(angle, shift):
        turn = Rotation.from_rotvec(rng.normal(0, angle, 3))
        return rotate_about(np.zeros(3), turn, rng.normal(0, shift, 3))

    truth = [random_pose(1, 10) for _ in range(4)]
    pairs = [(0, 1), (1, 2), (2, 3), (0, 3)]
    links = {(i, j): (np.linalg.inv(truth[i]) @ truth[j], np.eye(6)) for i, j in pairs}
    rough = [truth[0], *(pose @ random_pose(0.002, 0.03) for pose in truth[1:])]
    np.testing.assert_allclose(adjust(rough, links), truth, atol=5e-4)


def test_a_forgotten_output_name_does_not_cost_a_raw_scan(cli, tmp_path):
    files = [tmp_path / f"st{n}.laz" for n in range(3)]
    for file in files:
        leadline.write(PointCloud(survey()[1][0][::4] + 500), file)
    raw, refused = files[0].read_bytes(), cli("register", "-o", *files)
    assert (refused.code, "--overwrite" in refused.err, files[0].read_bytes()) == (1, True, raw)
    assert cli("register", "--overwrite", "-o", *files).code == 0
    assert len(leadline.read(files[0])) == 2 * len(leadline.read(files[1]))
