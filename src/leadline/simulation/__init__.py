"""Beds, objects and sensors with known truth."""
