"""Ping logs."""
