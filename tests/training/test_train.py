"""Each network from labelled data to a file, and that file through `leadline detect`."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import leadline
from leadline.core.errors import LeadlineError
from leadline.core.targets import LABELS
from leadline.detection import layout
from leadline.detection.model import ARCHITECTURES, CLASSIFIERS, SHIPPED, load_model
from leadline.detection.samples import classify
from leadline.io.points.shapes import LabelledShape
from leadline.io.targets.lists import read_targets
from leadline.training import evaluate, loop, train
from leadline.training.crops import SHADES, draw_crop
from leadline.training.examples import make_example
from leadline.training.export import load_weights
from leadline.training.network import Detector


def needing(architecture):
    if architecture == "faster-rcnn":
        pytest.importorskip("torchvision")
    return architecture


@pytest.fixture
def exported(monkeypatch):
    """The PyTorch networks that training hands to the exporter, whose files stay exact."""
    monkeypatch.setattr(train, "quantise", lambda *_: None)
    networks, export = [], train.export
    monkeypatch.setattr(train, "export", lambda n, *rest: (networks.append(n), export(n, *rest)))
    return networks


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_trains_matches_pytorch_and_detects(arch, cli, scan_folder, tmp_path, exported):
    path, is_classifier = tmp_path / "model.onnx", needing(arch) in CLASSIFIERS
    choices = {"default": ["--scenes", 1], "pointconv": ["--points", 256]}.get(arch, [])
    run = cli("train", scan_folder, "--arch", arch, "--epochs", 3, *choices, "-o", path)
    assert run.code == 0, run.err
    assert [file.name for file in tmp_path.iterdir()] == ["model.onnx"]
    model = load_model(path)
    assert (model.architecture, "tire" in model.labels) == (arch, True)

    network, rng = exported[-1], np.random.default_rng(0)
    shape = {"default": (1, 18, 48, 80)}.get(arch, (1, 1, 416, 416))
    inputs = rng.random((3, network.points, 3) if is_classifier else shape, dtype=np.float32)
    if arch == "faster-rcnn":
        inputs[..., 200:, :] *= 3  # or its boxes' scores nearly tie, and their order is chance
    with torch.no_grad():
        expected = network(torch.from_numpy(inputs))
    expected = [expected] if is_classifier else expected
    for ours, theirs in zip(model.outputs(inputs), expected, strict=True):
        assert ours.size and ours.shape == theirs.shape
        if arch == "faster-rcnn":
            gaps = np.abs(ours[0, :, None] - theirs[0].numpy()).max(axis=2)
            assert np.mean(gaps.min(axis=1) < 1e-3) > 0.95
        else:
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3)

    option, scan = "--classifier" if is_classifier else "--model", scan_folder / "scene-0.laz"
    run = cli("detect", scan, option, path, "--no-report", "-o", tmp_path / "out")
    assert run.code == 0, run.err
    found = read_targets(tmp_path / "out" / "targets.csv")
    assert len(found) and {target.label for target in found} <= {*model.labels, "unknown"}

    wrong = "--model" if is_classifier else "--classifier"
    run = cli("detect", scan, wrong, path, "-o", tmp_path / "wrong")
    assert (run.code, f"give it as {option}" in run.err) == (1, True)


@pytest.mark.parametrize(
    ("arch", "network", "batch"),
    [("yolov3", "yolo.Yolo", 6), ("faster-rcnn", "faster_rcnn.FasterRcnn", 2)],
)
def test_box_detectors_learn_to_place_what_they_are_shown(
    arch, network, batch, scans, tmp_path, monkeypatch
):
    needing(arch)
    monkeypatch.setattr(f"leadline.training.{network}.batch", batch)
    choices = {"epochs": 60, "width": 0.04, "only": ("tire",)}
    train.train(tmp_path / "m.onnx", scans, architecture=arch, **choices)
    assert evaluate(scans, tmp_path / "m.onnx").scores["tire"].ap > 0.3


@pytest.mark.parametrize("arch", CLASSIFIERS)
def test_classifiers_name_objects_of_40_points_or_40000(arch, solids, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "m.onnx"
    shapes = [
        LabelledShape(make(rng, 300), name) for name, make in solids.items() for _ in range(10)
    ]
    train.train(path, shapes, architecture=arch, epochs=60, points=64, width=0.125)
    model = load_model(path)
    for count in (40, 40_000):
        objects = [make(rng, count) for make in solids.values()]
        odds = classify(model, objects)
        assert [model.labels[best] for best in odds.argmax(axis=1)] == list(solids)
        moved = [rng.permutation(xyz) + np.array([64.0, 32, -8]) for xyz in objects]
        np.testing.assert_allclose(classify(model, moved), odds, atol=1e-3)

    script = (
        "import sys, numpy; from leadline.training import datasets, evaluate;"
        "from leadline.io.points.shapes import LabelledShape;"
        "evaluate([LabelledShape(numpy.eye(3), 'ring')], sys.argv[1]);"
        "assert not {'torch', 'onnx', 'h5py'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_an_interrupted_run_ends_as_an_unbroken_one(solids, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 2)
    rng, steps = np.random.default_rng(0), []
    shapes = [LabelledShape(make(rng, 100), name) for name, make in solids.items()]
    choices = {"architecture": "pointnet", "epochs": 5, "points": 64}

    def interrupt(done, _):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train.train(tmp_path / "broken.onnx", shapes, progress=interrupt, **choices)
    assert not (tmp_path / "broken.onnx").exists()
    train.train(tmp_path / "broken.onnx", shapes, progress=lambda d, _: steps.append(d), **choices)
    train.train(tmp_path / "whole.onnx", shapes, **choices)
    train.train(tmp_path / "other.onnx", shapes, seed=1, **choices)
    assert steps == [0.6, 0.8, 1.0]
    broken, whole, other = (
        classify(load_model(tmp_path / f"{name}.onnx"), [shapes[0].points]).tolist()
        for name in ("broken", "whole", "other")
    )
    assert broken == whole != other


def test_fine_tuning_adds_a_label_and_keeps_what_the_shipped_detector_knew(scans, tmp_path):
    rows = tuple(replace(t, label=t.label.replace("boulder", "crab pot")) for t in scans[0].targets)
    scan = replace(scans[0], targets=replace(scans[0].targets, rows=rows))
    train.train(tmp_path / "m.onnx", [scan], epochs=2, scenes=1)
    model, shipped = load_model(tmp_path / "m.onnx"), load_model()
    assert model.labels == (*shipped.labels, "crab pot")
    assert model.provenance.startswith(shipped.provenance)
    before, after = (evaluate(scans, each).scores["tire"].f1 for each in (shipped, model))
    assert after > before - 0.15


def test_the_shipped_file_restores_the_weights_that_its_eight_bit_graph_follows(scans):
    network, example = Detector(8).eval(), make_example(scans[0])
    load_weights(network, SHIPPED)
    crops = [draw_crop(np.random.default_rng(seed), example, LABELS) for seed in range(8)]
    images = np.stack([crop.image for crop in crops]) / np.float32(SHADES)
    with torch.no_grad():
        exact, _ = network(torch.from_numpy(images))
    small = np.stack([load_model().run(image)[0] for image in images])
    voting = np.stack([crop.present for crop in crops]) > 0
    errors = np.abs(small - exact.numpy()).reshape(8, -1, 32 * 32).swapaxes(0, 1)[:, voting]
    assert errors[layout.OFFSET].mean() < 0.01
    assert errors[layout.PRESENCE].mean() < 0.25


def test_going_on_from_a_model_with_a_measured_bed(cli, shared_data, scans, tmp_path):
    river = leadline.read(shared_data / "river-bed" / "dunes-and-boulders.xyz", z_down=False).xyz
    np.savetxt(
        tmp_path / "bed.xyz", river[river[:, 0] < river[:, 0].min() + 5], header="x y elevation"
    )
    choices = ["--start", SHIPPED, "--background", tmp_path / "bed.xyz", "--scenes", 1]
    run = cli("train", *choices, "--epochs", 1, "-o", tmp_path / "m.onnx")
    assert run.code == 0, run.err
    model = load_model(tmp_path / "m.onnx")
    assert model.provenance.endswith("(16 crops, seed 0). The scenes used 1 measured bed(s).")
    assert evaluate(scans, model).scores["tire"].f1 > 0.6


def test_training_afresh_on_simulated_scenes(cli, scans, tmp_path):
    assert cli("train", "--scenes", 1, "--epochs", 2, "-o", tmp_path / "m.onnx").code == 0
    method = leadline.examine(scans[0].cloud, model=tmp_path / "m.onnx").method
    assert "Trained on 1 simulated scans (32 crops, seed 0)" in " ".join(method)


def test_a_model_trained_on_a_plane_bed_detects_on_one(scans, tmp_path):
    path = tmp_path / "m.onnx"
    train.train(path, scans[:1], architecture="yolov3", epochs=1, width=0.01, seabed="plane")
    assert (
        "within 0.2 m of one RANSAC plane" in leadline.examine(scans[0].cloud, model=path).method[0]
    )


def test_evaluate_prints_scores_and_writes_curves(cli, scan_folder, tmp_path, open_report):
    run = cli("evaluate", scan_folder, "--json", "-o", tmp_path)
    result = json.loads(run.out)
    assert result == json.loads((tmp_path / "scores.json").read_text())
    assert result["labels"]["tire"]["f1"] > 0.6
    names, counts = result["confusion"].values()
    assert sum(counts[names.index("tire")]) == result["labels"]["tire"]["truths"]
    with open_report(tmp_path / "evaluation.html") as page:
        assert page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth > 0)") == [1, 1]
        assert "tire" in page.inner_text("table")


@pytest.mark.parametrize(
    ("arguments", "finding"),
    [
        (["--arch", "yolo"], "choose default, yolov3"),
        (["--width", "0.5"], "does not apply to the default"),
        (["--arch", "pointnet", "--points", "3"], "from 64 to 4096"),
        (["--arch", "pointnet", "--only", "tire"], "needs two classes"),
        (["--arch", "yolov3", "--only", "mermaid"], "no listed target has points"),
        (["--arch", "yolov3", "--scenes", "3"], "learns from the folders alone"),
        (["--names", "1=tire"], "--field"),
    ],
)
def test_bad_choices_are_refused_and_nothing_is_left(
    arguments, finding, cli, scan_folder, tmp_path
):
    run = cli("train", scan_folder, *arguments, "-o", tmp_path / "m.onnx")
    assert (run.code, finding in run.err) == (1, True), run.err
    assert not list(tmp_path.iterdir())


def test_a_list_in_another_frame_is_refused(scans, tmp_path):
    rows = tuple(replace(target, x=target.x + 500) for target in scans[0].targets)
    with pytest.raises(LeadlineError, match="same frame"):
        train.train(
            tmp_path / "m.onnx", [replace(scans[0], targets=replace(scans[0].targets, rows=rows))]
        )
