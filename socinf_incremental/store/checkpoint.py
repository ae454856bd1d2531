"""The engine's arrays as they are in memory: edge weights, indexes and the last scores.

A checkpoint only saves time. It is of use to the code that wrote it; any other rebuilds from the blocks.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ..columns.arrays import zeros

if TYPE_CHECKING:
    from .database import Database

_PIECE = 1 << 20
_OUTLINE = b"outline"


def _parts(value: Any) -> Iterator[tuple[Any, Any]]:
    """An object lists what it is made of in `STATE`."""
    if isinstance(value, dict):
        return iter(value.items())
    return ((name, getattr(value, name)) for name in getattr(value, "STATE", getattr(value, "_fields", ())))


def outline(value: Any, on_array: Callable[[np.ndarray], Any]) -> Any:
    """`value` as plain data, with each array replaced by what `on_array` returns."""
    if isinstance(value, np.ndarray):
        return on_array(value)
    if value is None or isinstance(value, int | float):
        return value
    return {name: outline(part, on_array) for name, part in _parts(value)}


def fill(template: Any, saved: Any, read_array: Callable[[np.ndarray, Any], np.ndarray]) -> Any:
    """Undo `outline`, into `template`."""
    if isinstance(template, np.ndarray):
        return read_array(template, saved)
    if not isinstance(saved, dict):
        return saved
    if isinstance(template, dict):
        template.update({name: fill(template[name], part, read_array) for name, part in saved.items()})
        return template
    parts = {name: fill(getattr(template, name), part, read_array) for name, part in saved.items()}
    if isinstance(template, tuple):
        return type(template)(**parts)
    vars(template).update(parts)
    return template


def write(database: "Database", family: str, engine: Any) -> None:
    pending: list[tuple[str, bytes, bytes | None]] = []
    pieces = 0

    def write_array(array: np.ndarray) -> tuple[int, int]:
        nonlocal pieces
        data, first = array.reshape(-1).view(np.uint8), pieces
        for start in range(0, len(data), _PIECE):
            if data[start : start + _PIECE].any():  # spare room is zero, and stays unwritten and untouched
                pending.append((family, pieces.to_bytes(8), data[start : start + _PIECE].tobytes()))
            pieces += 1
            if len(pending) >= 8:
                database.write(pending, durable=False)
                pending.clear()
        return len(array), first

    database.create(family)
    plain = outline(engine, write_array)
    database.write([*pending, (family, _OUTLINE, msgspec.msgpack.encode(plain))], durable=False)
    database.flush(family)


def read(database: "Database", family: str, engine: Any) -> None:
    pieces = database.scan(family, b"\0")
    piece = next(pieces, None)

    def read_array(template: np.ndarray, saved: list[int]) -> np.ndarray:
        nonlocal piece
        length, first = saved
        array = zeros(length, template)
        data = array.reshape(-1).view(np.uint8)
        while piece and (start := (int.from_bytes(piece[0]) - first) * _PIECE) < len(data):
            data[start : start + _PIECE] = np.frombuffer(piece[1], np.uint8)
            piece = next(pieces, None)
        return array

    fill(engine, msgspec.msgpack.decode(database.get(family, _OUTLINE)), read_array)
