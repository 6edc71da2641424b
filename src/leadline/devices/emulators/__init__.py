"""Devices in software, for rehearsing a scan through the real drivers."""
