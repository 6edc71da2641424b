"""Servo drivers."""
