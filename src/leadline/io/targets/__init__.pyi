from .lists import read_targets as read_targets
from .lists import write_targets as write_targets
