from .fit import FittedBed as FittedBed
from .gp import GaussianProcess as GaussianProcess
from .gp import fit_gp as fit_gp
from .gridding import BedMap as BedMap
from .gridding import map_bed as map_bed
from .tiled import TiledBed as TiledBed
from .tiled import fit_survey as fit_survey
