"""Grids on disk."""
