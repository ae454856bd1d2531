"""Small durable extras that ride along with the store's commits."""

from collections import UserDict


class Shelf(UserDict[str, bytes]):
    """Held in memory. It notes which keys the next commit has to write."""

    def __init__(self, stored: dict[str, bytes]) -> None:
        self.data = stored
        self.unsaved: set[str] = set()

    def __setitem__(self, key: str, value: bytes) -> None:
        self.data[key] = value
        self.unsaved.add(key)

    def __delitem__(self, key: str) -> None:
        del self.data[key]
        self.unsaved.add(key)
