"""Bounded memory of results for texts that a feed repeats."""

from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")

_ENTRY_OVERHEAD = 100  # what an entry costs besides its key, in characters


class Memo(dict[Any, Result]):
    """`memo[key]` is `function(str(key))`. Unlike lru_cache, it bounds its keys' size, not their number."""

    def __init__(self, function: Callable[[str], Result], max_characters: int = 4_000_000) -> None:
        self._function = function
        self._max_characters = max_characters
        self._characters = 0

    def __missing__(self, key: str | int) -> Result:
        text = str(key)
        self._characters += len(text) + _ENTRY_OVERHEAD
        if self._characters > self._max_characters:
            self.clear()
            self._characters = len(text) + _ENTRY_OVERHEAD
        result = self[key] = self._function(text)
        return result
