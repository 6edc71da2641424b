"""Model files: an ONNX graph that carries its labels, encoder settings and provenance."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.detection import encoding

SHIPPED = Path(__file__).with_name("detector.onnx")
FORMAT_VERSION = 3
METADATA_KEY = "leadline"
BOX_DETECTORS = ("yolov3", "faster-rcnn")
CLASSIFIERS = ("pointnet", "pointconv")
ARCHITECTURES = ("default", *BOX_DETECTORS, *CLASSIFIERS)
LISTED_FROM = 0.5  # the confidence at which an uncalibrated network's label is believed


class Network:
    """An ONNX graph that is ready to run. It reaches a cluster's workers as the file's bytes."""

    def __init__(self, graph: bytes) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.graph = graph
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Network, (self.graph,)


@dataclass(frozen=True, eq=False)
class Model:
    """A loaded network.

    Attributes:
        calibration: the weights that `detection.scores` applies; only the default has them.
        encoder: how points become the network's input.
        named_from: the least confidence at which a box detector's label is listed.
    """

    network: Network
    labels: tuple[str, ...]
    calibration: dict[str, list[float]]
    provenance: str
    architecture: str = "default"
    encoder: Mapping[str, Any] = field(default_factory=dict)
    named_from: float = LISTED_FROM

    @property
    def undoes_arcs(self) -> bool:
        """Whether it was trained on echoes, and knows where the sonar stood."""
        return "view" in self.encoder

    def outputs(self, batch: Array) -> list[Array]:
        session = self.network.session
        return session.run(None, {session.get_inputs()[0].name: batch})

    def run(self, image: Array) -> tuple[Array, Array]:
        """A detector's two outputs for one image."""
        is_older = self.architecture == "default" and not self.undoes_arcs
        first, second = self.outputs(image[None, : encoding.VIEW.start if is_older else None])
        return first[0], second[0]


def describe(
    labels: Sequence[str],
    calibration: Mapping[str, list[float]],
    provenance: str,
    architecture: str = "default",
    encoder: Mapping[str, Any] = encoding.SETTINGS,
) -> str:
    """The metadata that `load_model` reads."""
    return json.dumps(
        {
            "format": FORMAT_VERSION,
            "architecture": architecture,
            "encoder": encoder,
            "labels": labels,
            "calibration": calibration,
            "provenance": provenance,
        }
    )


def load_model(path: Path | str | None = None) -> Model:
    """Open a model file, or the shipped one. An ONNX file holds no code."""
    return _shipped() if path is None else _open(Path(path))


def as_detector(model: Path | str | Model | None) -> Model:
    """A model that finds objects in a scan; the shipped one for None."""
    opened = model if isinstance(model, Model) else load_model(model)
    if opened.architecture in CLASSIFIERS:
        raise LeadlineError(
            f"model: is a {opened.architecture}, which names objects but cannot find them; "
            "give it as --classifier."
        )
    return opened


def as_classifier(model: Path | str | Model) -> Model:
    """A model that names objects that have been cut out."""
    opened = model if isinstance(model, Model) else load_model(model)
    if opened.architecture not in CLASSIFIERS:
        raise LeadlineError(
            f"classifier: is a detector ({opened.architecture}); give it as --model."
        )
    return opened


@cache
def _shipped() -> Model:
    return _open(SHIPPED)


def _open(path: Path) -> Model:
    graph = path.read_bytes()
    try:
        network = Network(graph)
        card = json.loads(network.session.get_modelmeta().custom_metadata_map[METADATA_KEY])
        if card["format"] <= FORMAT_VERSION and _is_known(card["architecture"], card["encoder"]):
            facts = (card[key] for key in ("calibration", "provenance", "architecture", "encoder"))
            return Model(network, tuple(card["labels"]), *facts)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise LeadlineError(
            f"{path}: is not a Leadline detector or classifier; "
            "give a file that `leadline train` wrote."
        ) from error
    raise LeadlineError(f"{path}: was made by a newer Leadline; upgrade to use it.")


def _is_known(architecture: str, encoder: Mapping[str, Any]) -> bool:
    if architecture in BOX_DETECTORS:
        return encoder.keys() == {"pixel", "window", "seabed", "band"}
    if architecture in CLASSIFIERS:
        return encoder.keys() == {"points", "keeps_size"}
    return architecture == "default" and {"view": True, **encoder} == encoding.SETTINGS
