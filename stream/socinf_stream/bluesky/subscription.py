"""One Jetstream subscription, kept up across lost connections."""

import asyncio
import logging
import random
import threading
import time
from collections.abc import Iterator
from typing import Literal

import aiohttp

from socinf_incremental.errors import InputError

from .address import MAX_FRAME_BYTES, cursor_name, subscription_url
from .cursors import EARLIEST_TIME, Frames, is_beyond, read_envelope, resume_from

GATHER_SECONDS = 0.2
FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 30.0
PATIENCE_SECONDS = 30.0  # for a handshake, and for a silent server before it is pinged
OVERLAP_SECONDS = 3.0

log = logging.getLogger(__name__)


class Subscription:
    """A resumed stream starts with frames that were already handed on. They are held until the cursor's own
    frame shows them to be repeats. If it never comes they are passed on: a repeat is only a duplicate to the
    scorer, but a dropped frame would be lost.
    """

    def __init__(self, url: str, cursor: int | None) -> None:
        self._url = url
        self._name = cursor_name(url)
        self._cursor = cursor
        self._frames: list[bytes] = []
        self._gap = False
        self._has_connected = False
        self._overlap: list[tuple[bytes, int | None]] | None = None  # None once past the cursor
        self._overlap_ends = 0.0
        self._rewind = True
        self._received = 0

    def arrivals(self, stop: threading.Event) -> Iterator[Frames]:
        with asyncio.Runner() as runner:
            task = runner.get_loop().create_task(self._keep_connected())
            while not stop.is_set():
                runner.run(asyncio.wait([task], timeout=GATHER_SECONDS))
                if (arrived := self._take()).frames:
                    yield arrived
                if task.done():
                    task.result()

    def _take(self) -> Frames:
        if self._overlap and time.monotonic() > self._overlap_ends:
            self._pass_overlap()
        taken = Frames(self._frames, self._cursor, self._gap)
        if self._frames:
            self._frames, self._gap = [], False
        return taken

    async def _keep_connected(self) -> None:
        delay = FIRST_RETRY_SECONDS
        while True:
            cursor, received = self._cursor, self._received
            try:
                await self._read_connection()
                reason = "the connection was closed"
            except (aiohttp.ClientError, OSError) as error:
                reason = self._retry_reason(error)
            # A link that broke after bringing only repeats might never get further with the same rewind.
            self._rewind = self._cursor != cursor or self._received == received
            self._overlap = None
            if self._cursor != cursor:
                delay = FIRST_RETRY_SECONDS
            log.warning("%s: %s; reconnecting within %g s", self._name, reason, delay)
            await asyncio.sleep(delay * random.uniform(0.5, 1))
            delay = min(2 * delay, LONGEST_RETRY_SECONDS)

    def _retry_reason(self, error: Exception) -> str:
        status = getattr(error, "status", None)
        if status is None:
            return str(error) or "the server did not answer in time"
        if self._has_connected or status in (408, 429) or status >= 500:
            return f"the server answered with HTTP {status}"
        raise InputError(
            f"{self._name} answered with HTTP {status}, not with a stream. Check the address: its path is "
            "/subscribe (v1) or /xrpc/network.bsky.jetstream.subscribeEvents (v2)."
        ) from None

    async def _read_connection(self) -> None:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(PATIENCE_SECONDS)) as session:

            async def connect(cursor: int | None) -> aiohttp.ClientWebSocketResponse[Literal[False]]:
                url = subscription_url(self._url, cursor)
                return await session.ws_connect(
                    url, heartbeat=PATIENCE_SECONDS, max_msg_size=MAX_FRAME_BYTES + 1, decode_text=False
                )

            try:
                socket = await connect(
                    resume_from(self._cursor) if self._cursor and self._rewind else self._cursor
                )
            except aiohttp.WSServerHandshakeError as error:
                if error.status != 400 or self._cursor is None:
                    raise
                # v2 refuses a `seq` that it no longer holds, but moves an old time up to the oldest it has.
                socket = await connect(EARLIEST_TIME)
                self._note_gap()
            log.info("%s: connected", self._name)
            self._has_connected = True
            self._overlap = None if self._cursor is None else []
            async for message in socket:
                if message.type is aiohttp.WSMsgType.ERROR:
                    raise ConnectionError(message.data)
                self._receive(message.data)

    def _receive(self, frame: bytes) -> None:
        self._received += 1
        envelope = read_envelope(frame)
        position = envelope.position
        if position is None and envelope.notice:
            log.warning("%s: the server says %.100r", self._name, envelope.notice)
        elif self._overlap is None or self._cursor is None:
            self._pass(frame, position)
        elif position == self._cursor:
            self._overlap = None
        else:
            if not self._overlap:
                self._overlap_ends = time.monotonic() + OVERLAP_SECONDS
            self._overlap.append((frame, position))
            if position is not None and is_beyond(position, self._cursor):
                if len(self._overlap) == 1 and self._cursor >= EARLIEST_TIME:
                    self._note_gap()  # v1 starts at its oldest event without a word
                self._pass_overlap()

    def _pass(self, frame: bytes, position: int | None) -> None:
        self._frames.append(frame)
        if position is not None:
            self._cursor = position

    def _pass_overlap(self) -> None:
        for frame, position in self._overlap or ():
            self._pass(frame, position)
        self._overlap = None

    def _note_gap(self) -> None:
        log.warning("%s no longer reaches back to the stored cursor; the events between are lost", self._name)
        self._gap = True
