"""Detector files: an ONNX graph that carries its labels, settings and provenance."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from leadline.core.arrays import Array
from leadline.core.errors import LeadlineError
from leadline.detection import encoding

SHIPPED = Path(__file__).with_name("detector.onnx")
FORMAT_VERSION = 1
METADATA_KEY = "leadline"


@dataclass(frozen=True, eq=False)
class Model:
    """A loaded detector. `calibration` holds the weights that `detection.scores` applies."""

    session: Any
    labels: tuple[str, ...]
    calibration: dict[str, list[float]]
    provenance: str

    def run(self, image: Array) -> tuple[Array, Array]:
        cells, voxels = self.session.run(None, {"image": image[np.newaxis]})
        return cells[0], voxels[0]


def describe(labels: tuple[str, ...], calibration: dict[str, list[float]], provenance: str) -> str:
    """The metadata that `load_model` reads."""
    return json.dumps(
        {
            "format": FORMAT_VERSION,
            "architecture": "default",
            "encoder": encoding.SETTINGS,
            "labels": labels,
            "calibration": calibration,
            "provenance": provenance,
        }
    )


def load_model(path: Path | str | None = None) -> Model:
    """Open a model file, or the shipped one. An ONNX file holds no code."""
    return _shipped() if path is None else _open(Path(path))


@cache
def _shipped() -> Model:
    return _open(SHIPPED)


def _open(path: Path) -> Model:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    graph = path.read_bytes()
    try:
        session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        card = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
        known = card["format"] == FORMAT_VERSION and card["encoder"] == encoding.SETTINGS
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise LeadlineError(
            f"{path}: is not a Leadline detector; give a file that `leadline train` wrote."
        ) from error
    if not known:
        raise LeadlineError(f"{path}: was made by a newer Leadline; upgrade to use it.")
    return Model(session, tuple(card["labels"]), card["calibration"], card["provenance"])
