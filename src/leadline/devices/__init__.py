"""Servo and echosounder drivers, and their emulators."""
