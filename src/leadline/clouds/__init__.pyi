from .classification import Classification as Classification
from .classification import classify as classify
