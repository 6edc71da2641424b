"""Use the dependencies that the demo does not, on the files that it leaves in this folder."""

import shlex
import subprocess
import sys
from pathlib import Path

COMMANDS = """
convert leadline-demo/simulated-station.laz station.csv
detect station.csv --z-up --crs EPSG:32631 --points -o located
surface leadline-demo/scan/pings.csv -o bed.tif
info bed.tif
simulate --sensor multibeam -o scans
convert scans/scene-0000.laz twin.las
register scans/scene-0000.laz twin.las -o merged.laz
evaluate scans
chart scans/scene-0000.laz --z-up --crs EPSG:32631 --design-depth 1 -o chart
"""

for command in COMMANDS.strip().splitlines():
    subprocess.run([Path(sys.executable).with_name("leadline"), *shlex.split(command)], check=True)
