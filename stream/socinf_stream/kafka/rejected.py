"""The message on the rejected topic."""

from msgspec import Struct

EXCERPT_BYTES = 4096


class RejectedRecord(Struct, frozen=True, kw_only=True):
    """An input record that could not be scored."""

    schema: int = 1
    reason: str
    topic: str
    partition: int
    offset: int
    record: str  # its first 4 KiB, with any bytes that are not UTF-8 escaped
