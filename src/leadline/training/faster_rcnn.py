"""Faster R-CNN (Ren, He, Girshick and Sun, 2015) on VGG-16, from torchvision's parts."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection import faster_rcnn
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import MultiScaleRoIAlign

from leadline.detection.boxes import LEAST_CONFIDENCE
from leadline.training.base import BoxNetwork, narrowed

VGG16 = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # channels, convolutions
POOLS = 3  # one fewer than published: at a stride of 16 a car tire would be a single cell
ANCHOR_SIZES, ANCHOR_SHAPES = (14, 28, 56), (0.4, 1.0, 2.5)  # pixels; height to width
POOLED = 7
PIXELS_A_REGION = 676  # so that a whole image gives the second stage 256 to learn from


def _vgg16(width: float) -> nn.Sequential:
    layers, inputs = nn.Sequential(), 1
    for stage, (channels, convolutions) in enumerate(VGG16):
        outputs = narrowed(channels, width)
        for _ in range(convolutions):
            convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
            layers.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
            inputs = outputs
        if stage < POOLS:
            layers.append(nn.MaxPool2d(2))
    layers.out_channels = inputs  # type: ignore[assignment]
    return layers


class FasterRcnn(BoxNetwork):
    """Images have one scale in metres, so torchvision's resizing and normalising are left out."""

    batch = 8

    def __init__(self, label_count: int, width: float, window: int) -> None:
        super().__init__(width, window)
        self.label_count, hidden = label_count, narrowed(1024, width)
        regions = self.side**2 // PIXELS_A_REGION
        parts = faster_rcnn.FasterRCNN(
            _vgg16(width),
            rpn_anchor_generator=AnchorGenerator((ANCHOR_SIZES,), (ANCHOR_SHAPES,)),
            rpn_pre_nms_top_n_train=6 * regions,
            rpn_post_nms_top_n_train=2 * regions,
            rpn_pre_nms_top_n_test=2000,
            rpn_post_nms_top_n_test=400,
            rpn_fg_iou_thresh=0.6,
            box_roi_pool=MultiScaleRoIAlign(["0"], POOLED, sampling_ratio=1),
            box_head=faster_rcnn.TwoMLPHead(narrowed(VGG16[-1][0], width) * POOLED**2, hidden),
            box_predictor=faster_rcnn.FastRCNNPredictor(hidden, 1 + label_count),
            box_batch_size_per_image=regions,
            box_score_thresh=LEAST_CONFIDENCE,
            box_detections_per_img=300,
        )
        self.backbone, self.rpn, self.roi_heads = parts.backbone, parts.rpn, parts.roi_heads

    def features(self, inputs: Tensor) -> tuple[ImageList, dict[str, Tensor]]:
        side = int(inputs.shape[-1])
        images = ImageList(inputs, [(side, side)] * len(inputs))
        return images, {"0": self.backbone(inputs).float()}

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        images, levels = self.features(image)
        proposals, _ = self.rpn(images, levels)
        (found,), _ = self.roi_heads(levels, proposals, images.image_sizes)
        named = functional.one_hot(found["labels"] - 1, self.label_count)
        return found["boxes"][None], (named * found["scores"][:, None])[None]

    def loss(
        self, features: tuple[ImageList, dict[str, Tensor]], truth: Sequence[Tensor]
    ) -> Tensor:
        """The tire paper's equation 1, for the proposals and again for the final boxes."""
        images, levels = features
        targets = [
            {"boxes": boxes[labels >= 0], "labels": labels[labels >= 0] + 1}
            for boxes, labels in zip(*truth, strict=True)
        ]
        proposals, first = self.rpn(images, levels, targets)
        _, second = self.roi_heads(levels, proposals, images.image_sizes, targets)
        return torch.stack([*first.values(), *second.values()]).sum()
