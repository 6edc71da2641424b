"""Erosion and deposition between two surveys."""
