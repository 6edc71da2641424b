from .acquire import Scan as Scan
from .calibration import Calibration as Calibration
from .planner import Planner as Planner
from .replay import ScannedBed as ScannedBed
from .replay import surface_from_log as surface_from_log
