"""Exact influence rankings over a sliding window of posts, kept current as events arrive."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import SocinfError
    from .rankings import Entry, Ranking, Rankings
    from .scorer import Scorer
    from .settings import Settings

__all__ = ["Entry", "Ranking", "Rankings", "Scorer", "Settings", "SocinfError"]

_MODULES = {
    "Entry": "rankings",
    "Ranking": "rankings",
    "Rankings": "rankings",
    "Scorer": "scorer",
    "Settings": "settings",
    "SocinfError": "errors",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `socinf --help` does not load Numba.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
