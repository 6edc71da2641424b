import json
import pickle

import numpy as np
import onnx
import pytest
import torch
from scipy import ndimage

import leadline
from leadline.core.errors import LeadlineError
from leadline.core.targets import LABELS
from leadline.detection import layout
from leadline.detection.boxes import FlatEncoder, propose_boxes
from leadline.detection.model import METADATA_KEY, SHIPPED, Model, load_model


def with_card(path, **changes):
    graph = onnx.load(SHIPPED)
    card = json.loads(graph.metadata_props[0].value) | changes
    onnx.helper.set_model_props(graph, {METADATA_KEY: json.dumps(card)})
    onnx.save(graph, path)
    return path


def test_the_shipped_model_describes_itself():
    model = load_model()
    assert (model.labels, model.architecture, model.encoder["pixel"]) == (LABELS, "default", 0.04)
    assert "simulated" in model.provenance


@pytest.mark.parametrize(
    "changes", [{"format": 4}, {"architecture": "other"}, {"encoder": {"pixel": 0.01}}]
)
def test_a_newer_file_is_refused_rather_than_misread(changes, tmp_path):
    with pytest.raises(LeadlineError, match="newer Leadline"):
        load_model(with_card(tmp_path / "m.onnx", **changes))


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_other_files_are_refused_and_a_pickle_is_not_run(tmp_path):
    plain = onnx.load(SHIPPED)
    plain.ClearField("metadata_props")
    cut_short, pickled = SHIPPED.read_bytes()[:5000], pickle.dumps(Toucher(tmp_path / "ran"))
    for content in (b"", cut_short, plain.SerializeToString(), pickled):
        (tmp_path / "m.onnx").write_bytes(content)
        with pytest.raises(LeadlineError, match="is not a Leadline detector"):
            load_model(tmp_path / "m.onnx")
    assert not (tmp_path / "ran").exists()


class BlobFinder(Model):
    """Stands in for a network: draws a box round each blob, and a worse one beside it."""

    def run(self, image):
        blobs = ndimage.find_objects(ndimage.label(image[0], np.ones((3, 3)))[0])
        boxes = np.array([(u.start, v.start, u.stop, v.stop) for v, u in blobs], dtype=float)
        return np.vstack([boxes, boxes + 1]), np.repeat([[0.9], [0.6]], len(boxes), axis=0)


FINDER = BlobFinder(None, ("tire",), {}, "", "yolov3", vars(FlatEncoder()))


def test_each_box_is_proposed_once_across_windows():
    rng = np.random.default_rng(0)
    centres = np.stack(np.meshgrid(np.arange(0, 45, 1.3), np.arange(0, 20, 1.7)), -1).reshape(-1, 2)
    xy = (centres[:, None] + rng.uniform(-0.3, 0.3, (len(centres), 900, 2))).reshape(-1, 2)
    proposals, on_object = propose_boxes(FINDER, xy, np.full(len(xy), 0.2))
    found = np.array([(each.box.x, each.box.y) for each in proposals])
    assert len(found) == len(centres) and on_object.all()
    assert np.linalg.norm(found[:, None] - centres, axis=2).min(axis=0).max() < 0.04


def test_a_box_across_a_long_object_is_turned_along_it():
    rng = np.random.default_rng(0)
    bed = np.column_stack([rng.uniform(-4, 4, (60_000, 2)), np.zeros(60_000)])
    along, across = rng.uniform(-1, 1, (2, 4000)) * [[1.5], [0.1]]
    bar = np.column_stack([(along - across) * 0.5**0.5, (along + across) * 0.5**0.5 + 1])
    cloud = np.vstack([bed, np.column_stack([bar, np.full(4000, 0.25)])])
    (found,) = leadline.detect(cloud, model=FINDER)
    assert (found.label, found.score) == ("tire", 0.9)
    assert (found.x, found.y, found.length, found.width) == pytest.approx((0, 1, 3, 0.2), abs=0.17)
    assert found.heading_deg == pytest.approx(45, abs=3)


def test_a_flat_box_leaves_the_pile_beside_its_tire():
    rng = np.random.default_rng(0)
    bed = np.column_stack([rng.uniform(-4, 4, (60_000, 2)), np.zeros(60_000)])
    around = np.exp(2j * np.pi * rng.random(20_000))
    tire, pile = around * rng.uniform(0.3, 0.55, 20_000), 0.68 + 0.15 * around
    tire = np.column_stack([tire.real, tire.imag, rng.uniform(0.25, 0.35, 20_000)])
    pile = np.column_stack([pile.real, pile.imag, rng.uniform(0, 5, 20_000)])
    found = leadline.detect(np.vstack([bed, tire, pile]), model=FINDER, seabed="plane")
    assert [target.label for target in found] == ["tire", "structure"]
    assert found[0].height < 0.5


def test_voxels_are_read_from_either_format():
    rng = np.random.default_rng(0)
    packed = torch.from_numpy(rng.random((48, 8, 16)))
    plain = torch.nn.functional.pixel_shuffle(packed, 2).numpy()
    at = rng.integers((12, 16, 32), size=(200, 3)).T
    for voxels in (packed.numpy(), plain):
        assert (layout.voxel_logits(voxels, 16, *at) == plain[tuple(at)]).all()
