"""Temporary: lets the service run until the monitor, the API and the pages exist. Delete it then."""

from importlib import import_module
from typing import Any


def _import(module: str, name: str, otherwise: Any) -> Any:
    try:
        return getattr(import_module(module), name, otherwise)
    except ModuleNotFoundError as error:
        if not module.startswith(error.name or "?"):
            raise
        return otherwise


class _NoMonitor:
    def __init__(self, scorer: Any) -> None: ...

    def observe(self, rankings: Any) -> list[Any]:
        return []


Alert = _import("socinf_incremental.monitor", "Alert", Any)
Monitor = _import("socinf_incremental.monitor", "Monitor", _NoMonitor)


def add_api(*arguments: Any) -> None:
    _import("socinf_stream.web.api", "add_api", lambda *_: None)(*arguments)


def add_pages(*arguments: Any) -> None:
    _import("socinf_stream.web.pages", "add_pages", lambda *_: None)(*arguments)
