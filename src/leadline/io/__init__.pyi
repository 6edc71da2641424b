from . import targets as targets
