from .evaluation import evaluate as evaluate
from .recipe import Recipe as Recipe
from .sources import Sources as Sources
