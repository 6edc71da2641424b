from . import targets as targets
from .points.files import open_files as open_files
from .points.options import ReadOptions as ReadOptions
from .points.stations import read_stations as read_stations
from .rasters.reading import read_grid as read_grid
from .targets.lists import read_targets as read_targets
from .targets.lists import write_targets as write_targets
