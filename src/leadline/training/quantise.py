"""Eight-bit arithmetic for the default detector, which then runs more than twice as fast."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization

from leadline.core.arrays import Array


def quantise(path: Path, images: Iterable[Array]) -> None:
    """Rewrite a model file, with each layer's range taken from typical images.

    The exact weights stay in the file, unused, so that training can go on from them.
    """
    exact = onnx.load(path)
    with tempfile.TemporaryDirectory() as folder:
        folded, small = Path(folder, "folded.onnx"), Path(folder, "small.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        logging.disable(logging.WARNING)  # it advises the folding that has just been done
        try:
            quantization.quantize_static(
                folded,
                small,
                _Reader(images),
                quant_format=quantization.QuantFormat.QOperator,
                per_channel=True,
                reduce_range=True,  # seven-bit weights cannot overflow on any processor
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_exclude=["/cells/Conv"],  # its outputs have different scales
            )
        finally:
            logging.disable(logging.NOTSET)
        model = onnx.load(small)
    kept = {tensor.name for tensor in model.graph.initializer}
    model.graph.initializer.extend(t for t in exact.graph.initializer if t.name not in kept)
    model.graph.node.extend(node for node in exact.graph.node if node.op_type == "Identity")
    onnx.helper.set_model_props(model, {each.key: each.value for each in exact.metadata_props})
    onnx.save(model, path)


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, images: Iterable[Array]) -> None:
        self._feeds = ({"image": image[None]} for image in images)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)
