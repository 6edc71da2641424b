"""Underwater 3D sonar inspection: map a bed with few pings, and find what lies on it."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Names load on first use, so that `import leadline` and `leadline --help` stay quick.
_HOMES = {
    "LeadlineError": "core.errors",
    "Frame": "core.cloud",
    "PointCloud": "core.cloud",
    "Stream": "core.stream",
    "Ping": "core.ping",
    "Scanner": "core.ping",
    "Surface": "core.surface",
    "Target": "core.targets",
    "Targets": "core.targets",
    "read": "io.points",
    "open_points": "io.points",
    "write": "io.points",
    "register": "clouds.registration",
    "detect": "detection.pipeline",
    "examine": "detection.pipeline",
    "deliver": "reporting.deliverables",
    "fit_surface": "surfaces.fit",
    "Planner": "scanning.planner",
    "scan": "reporting.scanfolder",
    "measure_scour": "change.scour",
    "measure_change": "change.difference",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'leadline' has no attribute {name!r}")
    return getattr(import_module(f"leadline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
