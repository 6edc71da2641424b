"""Echosounder drivers."""
