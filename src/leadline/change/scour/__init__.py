"""Scour holes in one survey."""
