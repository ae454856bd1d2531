"""Where a Jetstream frame stands, and how to resume after one.

A cursor is the position of the last frame handed on: its `seq` in v2, its `time_us` in v1.
"""

from typing import NamedTuple

import msgspec

EARLIEST_TIME = 10**15  # Jetstream reads a smaller cursor as a `seq`, and any other as microseconds
REWIND_US = 5_000_000  # v1 times are not in order, so a frame sent after the cursor's may be dated before it


class Frames(NamedTuple):
    frames: list[bytes]
    cursor: int | None  # store it with the frames, and pass it to `follow` to go on after them
    gap: bool  # the server no longer had some events that came before these


class _Payload(msgspec.Struct):
    seq: int | None = None
    name: str | None = None


class Envelope(msgspec.Struct):
    time_us: int | None = None
    payload: _Payload | None = None
    error: str | None = None

    @property
    def position(self) -> int | None:
        position = self.payload.seq if self.payload else self.time_us
        return position if position is not None and 0 <= position < 2**63 else None

    @property
    def notice(self) -> str | None:
        """The name of what the server says about the stream itself, if this is not an event."""
        return self.error or (self.payload.name if self.payload else None)


_decode = msgspec.json.Decoder(Envelope).decode


def read_envelope(frame: bytes) -> Envelope:
    try:
        return _decode(frame)
    except (ValueError, RecursionError):
        return Envelope()  # the event decoder reports what is wrong with it


def _slack(cursor: int) -> int:
    return REWIND_US if cursor >= EARLIEST_TIME else 0


def resume_from(cursor: int) -> int:
    return cursor - _slack(cursor)


def is_beyond(position: int, cursor: int) -> bool:
    """Whether a frame at `position` can only have been sent after the one at `cursor`."""
    return position > cursor + _slack(cursor)
