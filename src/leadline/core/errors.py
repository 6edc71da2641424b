"""The one error that users are meant to see."""

from importlib import import_module
from types import ModuleType


class LeadlineError(ValueError):
    """A problem that the user can mend, worded as "subject: finding; remedy."."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise LeadlineError(
            f"{module}: cannot be imported ({error}); "
            f'in the Leadline folder, run: pip install ".[{extra}]"'
        ) from error
