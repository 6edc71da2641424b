from . import io as io
from . import tiles as tiles
from . import workflows as workflows
from .change.differences.measure import measure_change as measure_change
from .change.scour.measure import measure_scour as measure_scour
from .clouds.registration import register as register
from .core.cloud import Frame as Frame
from .core.cloud import PointCloud as PointCloud
from .core.errors import LeadlineError as LeadlineError
from .core.ping import Ping as Ping
from .core.ping import Scanner as Scanner
from .core.stream import Stream as Stream
from .core.surface import Surface as Surface
from .core.targets import Target as Target
from .core.targets import Targets as Targets
from .detection.pipeline import detect as detect
from .detection.pipeline import examine as examine
from .io.points.files import open_points as open_points
from .io.points.files import read as read
from .scanning.planner import Planner as Planner
from .surfaces.fit import fit_surface as fit_surface
from .workflows._detect import deliver as deliver
from .workflows._scan import scan as scan
from .workflows._write import write as write

__version__: str
