from ._demo import run_demo as run_demo
from ._detect import deliver as deliver
from ._detect import detect_files as detect_files
from ._scan import scan as scan
