from ._demo import run_demo as run_demo
from ._detect import Delivery as Delivery
from ._detect import deliver as deliver
from ._detect import detect as detect
from ._scan import scan as scan
