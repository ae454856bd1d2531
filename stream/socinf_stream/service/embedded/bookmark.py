"""Where a file was left, and whether it is still the same file."""

import os
import zlib
from collections.abc import Mapping

_BLOCK_BYTES = 1 << 20


class Bookmark:
    """A file goes on from its stored position only while it still begins with the bytes that it had then.

    Any other file of that name is read from its start: the events that it shares with the old one count once.
    """

    def __init__(self, path: str, stored: Mapping[str, int]) -> None:
        # Paths need not be valid UTF-8, and the store's keys must.
        self._prefix = f"file:{os.path.realpath(path)!a}:"
        before = {
            name.removeprefix(self._prefix): value
            for name, value in stored.items()
            if name.startswith(self._prefix)
        }
        now = os.stat(path)
        self._identity = {
            "size": now.st_size,
            "changed": now.st_ctime_ns,
            "checksum": before.get("checksum", 0),
        }
        untouched = self._identity.items() <= before.items()
        self.replaced = False
        if not untouched:
            old_part, self._identity["checksum"] = _checksums(path, before.get("size", 0), now.st_size)
            self.replaced = bool(before) and (now.st_size < before["size"] or old_part != before["checksum"])
        self.start = 0 if self.replaced else before.get("position", 0)
        self.finished = untouched and bool(before["finished"])

    def offsets(self, position: int, finished: bool = False) -> dict[str, int]:
        """To be stored in the same write as the events before `position`."""
        values = self._identity | {"position": position, "finished": int(finished)}
        return {self._prefix + name: value for name, value in values.items()}


def _checksums(path: str, *lengths: int) -> list[int]:
    """The CRC of the file's first so many bytes, for rising lengths, in one pass."""
    checksums, crc = [], 0
    with open(path, "rb") as file:
        for length in (min(each, lengths[-1]) for each in lengths):
            while block := file.read(min(_BLOCK_BYTES, length - file.tell())):
                crc = zlib.crc32(block, crc)
            checksums.append(crc)
    return checksums
