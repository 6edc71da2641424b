"""The five networks against their published forms and against independent computations."""

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

from leadline.detection.samples import farthest_first
from leadline.training import yolo
from leadline.training.muon import Muon
from leadline.training.pointconv import Convolution, PointConv
from leadline.training.pointnet import PointNet, TNet, skewness
from leadline.training.yolo import Yolo


def weights_in(network):
    return sum(p.numel() for p in network.parameters())


def test_full_size_yolov3_has_the_published_shape():
    with torch.device("meta"):
        network = Yolo(80, width=1, window=416).eval()
        levels = network.backbone(torch.zeros(1, 1, 416, 416))
        boxes, confidences = network(torch.zeros(1, 1, 416, 416))
    assert [level.shape[1:] for level in levels] == [(256, 52, 52), (512, 26, 26), (1024, 13, 13)]
    assert (boxes.shape, confidences.shape) == ((1, 10647, 4), (1, 10647, 80))
    # Darknet's count, less the first layer's weights for two more colours.
    assert weights_in(network) == 61_949_149 - 2 * 32 * 9


def test_full_size_faster_rcnn_has_vgg16s_layers():
    vgg = pytest.importorskip("torchvision.models.vgg")
    from leadline.training.faster_rcnn import FasterRcnn

    with torch.device("meta"):
        network, published = (
            FasterRcnn(1, width=1, window=416),
            vgg.make_layers(vgg.cfgs["D"], True),
        )
        assert network.backbone(torch.zeros(1, 1, 416, 416)).shape == (1, 512, 52, 52)
    ours, theirs = (
        [layer.out_channels for layer in layers if isinstance(layer, torch.nn.Conv2d)]
        for layers in (network.backbone, published)
    )
    assert ours == theirs
    assert network.roi_heads.box_head.fc6.in_features == 512 * 7 * 7


@pytest.mark.parametrize(("width", "side"), [(0.01, 128), (0.125, 128), (0.5, 288), (1, 416)])
def test_narrow_box_networks_learn_from_crops_and_full_ones_from_whole_images(width, side):
    with torch.device("meta"):
        assert Yolo(1, width, window=416).side == side


@pytest.mark.parametrize(("kind", "millions"), [(PointNet, 3.5), (PointConv, 19.6)])
def test_full_size_point_networks_have_the_published_size(kind, millions):
    with torch.device("meta"):
        network = kind(41, width=1, points=2048)
    assert weights_in(network) / 1e6 == pytest.approx(millions, abs=0.06)


@pytest.mark.parametrize("kind", [PointNet, PointConv])
def test_full_size_point_networks_take_2048_points(kind):
    with torch.no_grad():
        odds = kind(41, width=1, points=2048).eval()(torch.rand(1, 2048, 3))
    assert odds.shape == (1, 41)
    assert odds.sum() == pytest.approx(1)


def test_yolo_loss_is_the_papers_equation():
    network, slots = Yolo(2, width=0.01, window=64), torch.from_numpy(yolo._slots(64))
    raw = torch.zeros(1, len(slots), 7)
    raw[..., 2:4] = -3  # boxes too small to overlap the true one
    box, label = torch.tensor([[[18.0, 30, 34, 46]]]), torch.tensor([[1]])
    # The centre (26, 38) lies at (0.25, 0.75) of its cell, and the box is the anchor (16, 16).
    coordinates = 2 * 0.25**2 + 2 * 3**2
    expected = 5 * coordinates + 3 * np.log(2) + 0.5 * (len(slots) - 1) * np.log(2)
    assert network.loss((raw, slots), (box, label)).item() == pytest.approx(expected)

    slot = slots.tolist().index([24, 32, 8, 16, 16])
    raw[0, :, 4] = -20
    raw[0, slot] = torch.tensor([-np.log(3), np.log(3), 0, 0, 20, -20, 20])
    assert network.loss((raw, slots), (box, label)).item() == pytest.approx(0, abs=1e-5)
    assert torch.allclose(yolo._decode(raw, slots)[0, slot], box[0, 0])


def test_pointnet_ignores_the_order_of_points():
    torch.manual_seed(0)
    network, points = PointNet(4, 0.25, 128), torch.randn(4, 128, 3)
    for _ in range(30):  # settle the batch norms, so that the answer depends on the points
        network(points)
    network.eval()
    assert torch.allclose(network(points), network(points[:, torch.randperm(128)]), atol=1e-6)
    assert not torch.allclose(network(points), network(points[:, :20]), atol=1e-3)


def test_pointnets_quick_pooling_has_the_gradient_of_a_plain_maximum():
    torch.manual_seed(0)
    pooled, features = TNet(3, 0.25).pooled, torch.randn(4, 50, 32, requires_grad=True)
    quick, plain = pooled._winners(features), pooled.widen(features).amax(dim=1)
    assert torch.allclose(quick, plain, atol=1e-5)
    inputs = (features, pooled.widen.weight)
    slopes = (torch.autograd.grad(each.square().sum(), inputs) for each in (quick, plain))
    assert all(torch.allclose(a, b, atol=1e-4) for a, b in zip(*slopes, strict=True))


def test_the_regulariser_costs_nothing_for_a_rotation_and_reaches_the_loss():
    assert skewness(torch.linalg.qr(torch.randn(5, 8, 8)).Q).item() == pytest.approx(0, abs=1e-9)
    network = PointNet(3, 0.125, 64)
    network.align_features.matrix.bias.data = torch.eye(8).flatten()  # so A = 2 I
    assert network.features(torch.randn(2, 64, 3))[1].item() == pytest.approx(0.001 * 8 * 3**2)


def test_efficient_pointconv_equals_the_plain_sum_over_neighbours():
    torch.manual_seed(0)
    layer = Convolution([2, 5], bases=4, bandwidth=0.3, centres=6, neighbours=7).eval()
    xyz, features = torch.rand(2, 40, 3), torch.randn(2, 40, 2)
    _, offsets, near, scale = layer.gather(xyz, features)
    rows = KDTree(xyz[1]).query(xyz[1, :6], 7)[1]
    assert torch.allclose(near[1], features[1][rows])
    assert torch.allclose(offsets[1], xyz[1][rows] - xyz[1, :6, None])

    linear, rest = layer.mix.layers[0], layer.mix.layers[1:]
    kernels = torch.einsum("bcnm,oim->bcnoi", layer.weight(offsets), linear.weight.view(5, 5, 4))
    inputs = scale * layer.shared(torch.cat([offsets, near], dim=-1))
    plain = rest(torch.einsum("bcnoi,bcni->bco", kernels, inputs).flatten(0, 1))
    assert torch.allclose(layer(xyz, features)[1].flatten(0, 1), plain, atol=1e-5)


def test_pointconv_weighs_points_by_their_inverse_density():
    layer = Convolution([3, 4], bases=4, bandwidth=0.1, centres=0, neighbours=0)
    layer.density = torch.nn.Identity()
    xyz = torch.tensor([[[0.0, 0, 0]] * 4 + [[2.0, 0, 0]]])
    assert layer.gather(xyz, xyz)[3].flatten().tolist() == pytest.approx([0.25] * 4 + [1])


def test_centres_are_each_the_farthest_from_those_before():
    samples = np.random.default_rng(0).random((3, 64, 3), dtype=np.float32)
    for before, after in zip(samples, farthest_first(samples), strict=True):
        assert sorted(map(tuple, before)) == sorted(map(tuple, after))
        for count in range(1, 16):
            assert KDTree(after[:count]).query(after)[0].argmax() == count


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_muon_steps_as_pytorchs_does(precision):
    torch.manual_seed(0)
    first = [torch.randn(shape) for shape in ((8, 24), (24, 8), (8, 24))]
    ours, theirs = ([torch.nn.Parameter(each.clone()) for each in first] for _ in range(2))
    optimisers = (
        Muon(ours, 0.08, precision),
        torch.optim.Muon(theirs, 0.1, weight_decay=0.08, adjust_lr_fn="match_rms_adamw"),
    )
    for group in optimisers[0].param_groups:
        group["lr"] = 0.1
    for _ in range(4):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = b.grad = torch.randn_like(a)
        for optimiser in optimisers:
            optimiser.step()
    for start, a, b in zip(first, ours, theirs, strict=True):
        assert (a - b).norm() < 0.04 * (b - start).norm()
