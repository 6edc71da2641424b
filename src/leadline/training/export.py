"""Networks to ONNX files, and back for further training."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from torch.nn import functional

from leadline.detection import model
from leadline.training.base import TrainableNetwork


def export(network: TrainableNetwork, description: str, path: Path) -> None:
    """Weights keep their names and batch norms stay unfolded, so that training can go on."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of tracing; the tests compare every graph with PyTorch
        torch.onnx.export(
            network,
            (network.example(),),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            do_constant_folding=False,
            opset_version=17,
            input_names=[network.input_name],
            output_names=list(network.output_names),
            dynamic_axes={network.input_name: network.free_axes},
        )
    graph = onnx.load_from_string(buffer.getvalue())
    for output in graph.graph.output:
        output.type.tensor_type.ClearField("shape")
    onnx.helper.set_model_props(graph, {model.METADATA_KEY: description})
    onnx.save(graph, path)


def load_weights(network: TrainableNetwork, path: Path) -> None:
    """Start from a model file. Outputs for labels that it lacks keep their fresh weights.

    Inputs that it lacks start with none.
    """
    state, graph = network.state_dict(), onnx.load(path, load_external_data=False).graph
    stored = {tensor.name: tensor for tensor in graph.initializer if not tensor.external_data}
    for node in graph.node:  # equal tensors are stored once
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    for name in stored.keys() & state.keys():
        values = torch.tensor(onnx.numpy_helper.to_array(stored[name]))
        if values.ndim == 4:
            values = functional.pad(values, (0, 0, 0, 0, 0, state[name].shape[1] - values.shape[1]))
        state[name][: len(values)] = values
