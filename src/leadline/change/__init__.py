"""Scour holes and differences between surveys."""
