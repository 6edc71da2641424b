from .job import Job as Job
from .job import Tiling as Tiling
from .plan import Shape as Shape
from .tile import Tile as Tile
from .workfolder import WORK as WORK
