"""Underwater 3D sonar inspection: map a bed with few pings, and find what lies on it."""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
