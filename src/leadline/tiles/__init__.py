"""Overlapping tiles, so that work follows where the points are and memory stays bounded."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
