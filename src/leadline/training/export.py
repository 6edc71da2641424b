"""Detectors to ONNX files, and back for further training."""

import io
import warnings
from pathlib import Path

import onnx
import torch

from leadline.detection import model
from leadline.detection.encoding import CHANNELS
from leadline.training.network import Detector


def export(network: Detector, description: str, path: Path) -> None:
    """Weights keep their names and batch norms stay unfolded, so that training can go on."""
    buffer, sides = io.BytesIO(), {2: "rows", 3: "columns"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (torch.zeros(1, CHANNELS, 32, 32),),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            do_constant_folding=False,
            opset_version=17,
            input_names=["image"],
            output_names=["cells", "voxels"],
            dynamic_axes={"image": sides},
        )
    graph = onnx.load_from_string(buffer.getvalue())
    for output in graph.graph.output:
        output.type.tensor_type.ClearField("shape")
    onnx.helper.set_model_props(graph, {model.METADATA_KEY: description})
    onnx.save(graph, path)


def load_weights(network: Detector, path: Path) -> None:
    """Start from a model file. Outputs for labels that it lacks keep their fresh weights."""
    state = network.state_dict()
    for tensor in onnx.load(path, load_external_data=False).graph.initializer:
        if tensor.name in state:
            values = torch.tensor(onnx.numpy_helper.to_array(tensor))
            state[tensor.name][: len(values)] = values
