"""Labelled data in, and training sets out, read back by those formats' usual readers."""

import json
import shutil
from collections import Counter
from dataclasses import replace

import h5py
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import leadline
from leadline.core.cloud import PointCloud
from leadline.core.errors import LeadlineError
from leadline.core.footprint import Footprint
from leadline.core.labelled import LabelledScan
from leadline.detection.boxes import FlatEncoder
from leadline.detection.evaluation import overlaps
from leadline.io.points.shapes import LabelledShape
from leadline.training import evaluation as trials
from leadline.training.augmentation import flat_image, rotation, without_bed
from leadline.training.examples import make_example, shapes_in
from leadline.training.sources import Sources


def tires_in(scan):
    return [target for target in scan.targets if target.label == "tire"]


def test_a_list_of_bare_positions_counts_and_teaches(scans, tmp_path):
    leadline.write(scans[0].cloud, tmp_path / "Quay.laz")
    rows = "".join(f"Tire;{t.x:.2f};{t.y:.2f}\n" for t in tires_in(scans[0]))
    (tmp_path / "quay.Targets.csv").write_text(f"Picked by eye\nLabel;X;Y\n{rows}Tire;40;0\n")
    (scan,) = Sources([tmp_path]).read()
    assert "target" not in scan.cloud.fields  # it numbered the rows of another list
    tire = trials.evaluate([scan]).scores["tire"]
    assert tire.truths == len(tires_in(scans[0])) + 1
    assert 0.4 < tire.recall < 1
    assert Counter(shape.label for shape in shapes_in([scan])) == {"tire": tire.truths - 1}


def test_a_reviewed_detect_folder_is_labelled_data(cli, scan_folder, tmp_path):
    arguments = ("detect", scan_folder / "scene-0.laz", "--points", "--no-report", "-o", tmp_path)
    cli(*arguments)
    header, first, second, *rest = (tmp_path / "targets.csv").read_text().splitlines()
    second = second.split(",")
    second[1] = "Crab Pot"
    lines = [header, first.replace("unreviewed", "rejected"), ",".join(second), *rest, ",net,0,0,0"]
    (tmp_path / "targets.csv").write_text("\n".join(lines))
    assert cli(*arguments).code == 0  # which leaves a copy of the list in previous/
    (scan,) = Sources([tmp_path]).read()
    assert len(scan.targets) == len(rest) + 2
    assert "crab pot" in {target.label for target in scan.targets}
    assert trials.evaluate([scan]).scores["net"].truths == 1


def test_a_field_of_the_points_gives_targets(scans, tmp_path):
    scan = scans[0]
    codes = np.array([0, *(7 * (target.label == "tire") for target in scan.targets)], np.float32)
    fields = {"scalar_kind": codes[scan.cloud.fields["target"]]}
    leadline.write(replace(scan.cloud, fields=fields), tmp_path / "painted.ply")
    (painted,) = Sources([tmp_path], "Kind", {7: "tire"}).read()
    best = overlaps(painted.targets.rows, tires_in(scan)).max(axis=1)
    assert len(best) >= len(tires_in(scan)) - 1 and np.median(best) > 0.8
    with pytest.raises(LeadlineError, match=r"holds 0, 7; say which"):
        list(Sources([tmp_path], "kind").read())
    with pytest.raises(LeadlineError, match="its own: kind"):
        list(Sources([tmp_path], "class", {7: "tire"}).read())


def test_class_folders_as_suop_has_them(solids, tmp_path):
    rng = np.random.default_rng(0)
    bed = np.column_stack([rng.uniform(-4, 4, (60_000, 2)), rng.normal(0, 0.005, 60_000)])
    whole_scan = np.vstack([bed, solids["ball"](rng, 3000) + np.array([2, 1, 0.3])])
    files = {
        "Tire/Tire_5m/.xyz/tire (1).xyz": solids["ring"](rng, 200),
        "Tire/Tire_7m/tire (1).xyz": solids["ring"](rng, 200),
        "Buoy/Buoy_5m/buoy (1).xyz": whole_scan,
    }
    for name, xyz in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        np.savetxt(tmp_path / name, xyz * (1, 1, -1), "%.3f")
        (tmp_path / name).with_name("settings.txt").write_text("# Gain=8.0\n")
    sources = Sources([tmp_path], reading={"z_down": True})
    buoy, *tires = sources.read()
    assert [(type(each), each.label, len(each.points)) for each in tires] == [
        (LabelledShape, "tire", 200)
    ] * 2
    assert isinstance(buoy, LabelledScan) and [target.label for target in buoy.targets] == ["buoy"]
    assert buoy.targets.xy[0] == pytest.approx((2, 1), abs=0.1)
    assert "chose the object" in sources.notes[0]
    with pytest.raises(LeadlineError, match="no bed round it"):
        trials.evaluate(tires)


def test_scans_with_only_a_folders_name_are_scored_by_what_is_listed_in_them(tmp_path):
    rng = np.random.default_rng(0)
    xy = rng.uniform(-3, 3, (30_000, 2))
    across = (np.hypot(*(xy - 1).T) - 0.38) / 0.13
    tire = np.where(np.abs(across) < 1, 0.14 + 0.12 * np.sqrt(np.abs(1 - across**2)), 0)
    for name, z in {"Tire/found": tire, "Tire/missed": 0, "Net/mistaken": tire}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        xyz = np.column_stack([xy, z + rng.normal(-5, 0.005, len(xy))])
        np.savetxt(tmp_path / f"{name}.xyz", xyz, "%.3f")
    scores = trials.evaluate(Sources([tmp_path]).read("test")).scores
    assert (scores["tire"].truths, scores["tire"].precision, scores["tire"].recall) == (2, 0.5, 0.5)
    assert (scores["unknown"].truths, scores["unknown"].recall) == (1, 0)


def test_modelnet_meshes_keep_their_split_and_are_sampled_on_their_faces(tmp_path):
    # Some of ModelNet's files have no line break after OFF.
    for name, header in (("desk/train/a.off", "OFF\n"), ("desk/test/b.off", "OFF")):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f"{header}3 1 0\n0 0 0\n90 0 0\n0 30 0\n3 0 1 2\n")
    for split in ("train", "test"):
        (shape,) = Sources([tmp_path]).read(split)
        assert (shape.label, shape.scanned, len(shape.points)) == ("desk", False, 2048)
        assert shape.points.mean(axis=0) == pytest.approx((30, 10, 0), rel=0.06)


def test_the_modelnet10_arrays(shared_data):
    sources = Sources([shared_data / "modelnet10"])
    train, test = (Counter(shape.label for shape in sources.read(s)) for s in ("train", "test"))
    assert (train.total(), test.total(), train["chair"], test["bathtub"]) == (3991, 908, 889, 50)


def test_faulty_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "train.npz", points=np.zeros((2, 8, 3)), label=[0, 1])
    with pytest.raises(LeadlineError, match=r"add shape_names\.txt"):
        list(Sources([tmp_path]).read())
    np.savez(tmp_path / "train.npz", points=np.zeros((2, 8, 3)), label=np.array([0, {}]))
    with pytest.raises(LeadlineError, match="cannot be read"):  # a pickle is never opened
        list(Sources([tmp_path]).read())


@pytest.mark.parametrize("steps", [0, 7, 18, 50])
@pytest.mark.parametrize("mirror", [1, -1])
def test_boxes_turn_with_the_image(steps, mirror, scans):
    rng, box = np.random.default_rng(0), Footprint(1.0, -0.5, 2.0, 0.2, 0.5)
    pipe = (box.x, box.y) + rng.uniform(-0.5, 0.5, (4000, 2)) * (2, 0.2) @ box.axes
    bed = np.column_stack([rng.uniform(-3, 3, (20_000, 2)), np.zeros(20_000)])
    sizes = {"length": 2.0, "width": 0.2, "height": 0.3, "heading_deg": box.heading_deg}
    target = replace(scans[0].targets[0], label="pipe", x=box.x, y=box.y, **sizes)
    cloud = PointCloud(np.vstack([bed, np.column_stack([pipe, np.full(4000, 0.3)])]))
    example = make_example(LabelledScan(cloud, replace(scans[0].targets, rows=(target,))))
    turn = rotation(steps) * (1, mirror)
    flat = flat_image(without_bed(example, FlatEncoder()), ["pipe"], 0.04, 128, np.zeros(2), turn)
    rows, columns = np.nonzero(flat.image[0])
    drawn = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert flat.boxes[0] == pytest.approx(drawn, abs=3)


def test_coco_and_yolo_sets_hold_the_same_boxes_round_the_objects(cli, scan_folder, tmp_path):
    for form in ("coco", "yolo"):
        choices = ("--format", form, "--turns", 4, "--only", "tire")
        run = cli("dataset", scan_folder, *choices, "-o", tmp_path / form)
        assert "8 train and 4 test images" in run.out, run.err
    contents = json.loads((tmp_path / "coco" / "dataset.json").read_text())
    assert len({*contents["train"], *contents["test"]}) == 3
    assert 'names: ["tire"]' in (tmp_path / "yolo" / "data.yaml").read_text()
    coco, filled = COCO(tmp_path / "coco" / "annotations" / "instances_train.json"), []
    for image in coco.imgs.values():
        pixels = np.array(Image.open(tmp_path / "coco" / "images" / "train" / image["file_name"]))
        boxes = np.array([each["bbox"] for each in coco.imgToAnns[image["id"]]])
        listing = tmp_path / "yolo" / "labels" / "train" / image["file_name"].replace("png", "txt")
        centred = np.hstack([boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]]) / image["width"]
        np.testing.assert_allclose(np.loadtxt(listing, ndmin=2)[:, 1:], centred, atol=1e-4)
        filled += [pixels[y : y + h, x : x + w].mean() / 255 for x, y, w, h in boxes.astype(int)]
    assert np.median(filled) > 0.3 > 2 * pixels.mean() / 255


def test_modelnet_sets_are_split_before_turning_and_mix_with_tires(
    cli, scans, scan_folder, solids, tmp_path
):
    rng, furniture = np.random.default_rng(0), tmp_path / "furniture"
    furniture.mkdir()
    (furniture / "shape_names.txt").write_text("lamp\n")
    for split in ("train", "test"):
        with h5py.File(furniture / f"ply_data_{split}0.h5", "w") as file:
            file["data"], file["label"] = solids["bar"](rng, 99)[None, :, [1, 0, 2]], [[0]]
    (lamp,) = Sources([furniture]).read("test")
    assert np.ptp(lamp.points, axis=0).argmax() == 2  # y was up

    out = tmp_path / "set"
    run = cli(
        "dataset", furniture, scan_folder, "--format", "modelnet", "--only", "tire", "-o", out
    )
    assert run.code == 0, run.err
    assert (out / "shape_names.txt").read_text().split() == ["lamp", "tire"]
    heights = {}
    for split in ("train", "test"):
        with h5py.File(out / (out / f"{split}_files.txt").read_text().strip()) as file:
            data, label = file["data"][:], file["label"][:]
        assert data.shape[1:] == (2048, 3) and label.shape == (len(data), 1)
        assert np.linalg.norm(data, axis=2).max() == pytest.approx(1, abs=0.05)
        assert np.sum(label == 0) == 1
        tires = data[label[:, 0] == 1]
        step = np.angle(
            (tires[1, :, 0] - 1j * tires[1, :, 2]) / (tires[0, :, 0] - 1j * tires[0, :, 2])
        )
        assert np.degrees(np.median(step)) == pytest.approx(5)
        heights[split] = Counter(tire[:, 1].tobytes() for tire in tires)
    assert {*heights["train"].values(), *heights["test"].values()} == {72}
    assert len(heights["train"] + heights["test"]) == len(list(shapes_in(scans, ["tire"])))
    assert len(list(Sources([out]).read("test"))) == 1 + heights["test"].total()


def test_a_set_is_never_written_over_another_or_left_half_done(cli, scan_folder, tmp_path):
    run = cli("dataset", scan_folder, "--format", "coco", "-o", scan_folder)
    assert (run.code, "is not empty" in run.err) == (1, True)
    shutil.copytree(scan_folder, tmp_path / "scans")
    (tmp_path / "scans" / "scene-2.laz").write_bytes(b"LASF cut short")
    run = cli(
        "dataset", tmp_path / "scans", "--format", "yolo", "--turns", 1, "-o", tmp_path / "set"
    )
    assert (run.code, "scene-2.laz" in run.err) == (1, True)
    assert not (tmp_path / "set").exists()
