"""Durable state: what one commit writes, and how a restart reads it."""

import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..columns.compiled import ENGINE_DIGEST
from ..engine import Engine
from ..errors import StateError
from ..events.batch import Batch
from ..progress import Progress
from ..settings import Settings
from ..times import FOREVER
from ..window.tables import NO_TIME
from . import checkpoint
from .blocks import deletion_blocks, to_blocks, without_erased
from .compatibility import check_settings, graph_settings
from .database import DEFAULT, Database
from .shelf import Shelf

FORMAT = 1

_EVENTS = "events"  # column family: _EXPIRING or _LASTING + block number -> block
_EXPIRING, _LASTING = b"e", b"l"
_HEAD = b"head"  # in the default family, like the next two
_EXPIRY = b"x"  # + time + block number
_SHELF = b"s"  # + name + NUL + key
_CHECKPOINT = "checkpoint-"  # column family: + generation

_LOAD_ROWS = 1 << 17
_JOURNAL_SHARE = 0.05  # of the window, that may arrive before another checkpoint is wanted
_REST = 25  # times its own duration that passes between checkpoints
_SMALL = 100_000  # events; in a store this small an erasure does not wait for that

Write = tuple[str, bytes, bytes | None]


class Checkpoint(msgspec.Struct):
    generation: int = 0
    engine: str = ""  # the code that can read it; empty if none can
    next_block: int = 0
    erasures: int = 0


class Head(msgspec.Struct):
    format: int
    settings: dict[str, Any]
    progress: Progress
    clock: dict[str, Any]
    next_block: int
    checkpoint: Checkpoint


class _Format(msgspec.Struct):
    format: int


class Store:
    """The blocks are the truth. A checkpoint, and the blocks written since, are the quick way back to it."""

    def __init__(self, folder: Path, engine: Engine) -> None:
        self.progress = Progress()
        self.shelves: defaultdict[str, Shelf] = defaultdict(Shelf)
        self._engine, self._window = engine, engine.window
        self._next_block = self._journal = 0
        self._checkpoint = Checkpoint(erasures=-1)
        self._rested_at = 0.0
        self._last_expired = b""
        self._database = database = Database(folder)
        try:
            with database.reading():
                database.open(writable=False)
                self._load()
            with database.writing():
                database.open(writable=True)
                database.create(_EVENTS)
                self.commit()
        except BaseException:
            database.close()
            raise

    def commit(self, accepted: Batch | None = None) -> None:
        """One synced write: new blocks, the offsets and counts that cover them, the clock and the shelves."""
        with self._database.writing():
            blocks = chain(
                to_blocks(accepted, self._window) if accepted else (), deletion_blocks(self._window)
            )
            writes = [*self._block_writes(blocks), *self._expiry_writes(), *self._shelf_writes()]
            self._database.write([*writes, self._head()])
        self._window.deleted.clear()

    def checkpoint_is_due(self) -> bool:
        held, erasing = self._window.tables.events.held, self._window.erasures != self._checkpoint.erasures
        if self._journal > held / 2 or (erasing and held < _SMALL) or not self._checkpoint.engine:
            return True
        return (erasing or self._journal > _JOURNAL_SHARE * held) and time.monotonic() > self._rested_at

    def checkpoint(self) -> None:
        started, database, window = time.monotonic(), self._database, self._window
        family = f"{_CHECKPOINT}{self._checkpoint.generation + 1}"
        self.commit()
        with database.writing():
            # 1. Write the arrays beside the last checkpoint. One that a crash left half-written goes first.
            if family in database.families:
                database.drop(family)
            checkpoint.write(database, family, self._engine)
            # 2. Take erased accounts out of the blocks, and off the disk.
            erasing = window.erasures != self._checkpoint.erasures and window.tables.erased.held > 0
            if erasing:
                self._purge()
            # 3. Switch to the new checkpoint.
            self._checkpoint = Checkpoint(
                self._checkpoint.generation + 1, ENGINE_DIGEST, self._next_block, window.erasures
            )
            database.write([self._head()])
            # 4. Give back the space of the old one, and of expired blocks.
            for other in database.families:
                if other.startswith(_CHECKPOINT) and other != family:
                    database.drop(other)
            database.flush(_EVENTS)
            if self._last_expired:
                database.compact(_EVENTS, _EXPIRING, self._last_expired)
            database.compact(DEFAULT)
        self._journal, self._last_expired = 0, b""
        self._rested_at = time.monotonic() + _REST * (time.monotonic() - started)

    def close(self) -> None:
        self._database.close()

    def _head(self) -> Write:
        clock = checkpoint.outline(self._window.clock, np.ndarray.tolist)
        head = Head(
            FORMAT, self._engine.settings.to_dict(), self.progress, clock, self._next_block, self._checkpoint
        )
        return DEFAULT, _HEAD, msgspec.json.encode(head)

    def _block_writes(self, blocks: Iterator[tuple[int, Batch]]) -> Iterator[Write]:
        for until, block in blocks:
            number = self._next_block.to_bytes(8)
            self._next_block, self._journal = self._next_block + 1, self._journal + len(block)
            yield _EVENTS, (_LASTING if until == FOREVER else _EXPIRING) + number, block.to_bytes()
            if until != FOREVER:
                yield DEFAULT, _EXPIRY + _sortable(until) + number, b""

    def _expiry_writes(self) -> Iterator[Write]:
        for key, _ in self._database.scan(DEFAULT, _EXPIRY):
            if key[1:9] > _sortable(self._window.clock.horizon):
                return
            self._last_expired = max(self._last_expired, _EXPIRING + key[9:])
            yield from ((DEFAULT, key, None), (_EVENTS, _EXPIRING + key[9:], None))

    def _shelf_writes(self) -> Iterator[Write]:
        for name, shelf in self.shelves.items():
            yield from (
                (DEFAULT, _SHELF + f"{name}\0{key}".encode(), shelf.get(key)) for key in shelf.unsaved
            )
            shelf.unsaved = set()

    def _purge(self) -> None:
        for key, value in self._database.scan(_EVENTS):
            block = Batch.from_bytes(value)
            if (rest := without_erased(block, self._window)) is not block:
                self._database.write([(_EVENTS, key, rest.to_bytes())], durable=False)
        self._database.flush(_EVENTS)
        self._database.compact(_EVENTS)

    def _load(self) -> None:
        database, window, settings = self._database, self._window, self._engine.settings
        if (data := database.get(DEFAULT, _HEAD)) is None:
            if any(next(database.scan(family), None) for family in database.families):
                raise ValueError("it has data but no head record")
            return
        if (found := msgspec.json.decode(data, type=_Format).format) > FORMAT:
            raise StateError(
                f"the state in {database.folder} has format {found}, from a newer release; this one reads "
                f"format {FORMAT}. It was left as it is. Upgrade socinf, or name another folder."
            )
        head = msgspec.json.decode(data, type=Head)
        stored = Settings(head.settings)
        if head.progress.accounting.total > head.progress.accounting.rejected:
            check_settings(
                database.folder, stored, settings, has_discarded=head.clock["oldest"] <= head.clock["horizon"]
            )
        self.progress, self._next_block, self._checkpoint = head.progress, head.next_block, head.checkpoint
        for key, value in database.scan(DEFAULT):
            if key.startswith(_SHELF):
                name, _, item = key[1:].decode().partition("\0")
                self.shelves[name].data[item] = value
        if head.checkpoint.engine == ENGINE_DIGEST and graph_settings(stored) == graph_settings(settings):
            checkpoint.read(database, f"{_CHECKPOINT}{head.checkpoint.generation}", self._engine)
        else:
            self._checkpoint = Checkpoint(head.checkpoint.generation, erasures=-1)
        now = head.clock["now"]
        head.clock["horizon"] = window.clock.horizon = max(now - settings.window_ms, NO_TIME)
        marked = self._replay_blocks()
        checkpoint.fill(window.clock, head.clock, lambda _, values: np.array(values, np.int64))
        self._engine.advance(now, now)
        # Loading has repeated some deletions. Only those with no stored mark are new.
        if window.deleted:
            ids, times = map(np.concatenate, zip(*window.deleted, strict=True))
            is_new = ~np.isin(ids, marked)
            window.deleted = [(ids[is_new], times[is_new])]

    def _replay_blocks(self) -> np.ndarray:
        """Add the blocks that the checkpoint lacks. The others are read too, so that damage shows now.

        Returns the ids that their deletion marks name.
        """
        pending: list[Batch] = []
        marked = [np.zeros(0, np.int64)]

        def add_pending() -> None:
            batch = Batch.concat(pending)
            batch.rows["on_track"] = True
            marked.append(batch.rows["target_id"][batch.rows["id"] == ~batch.rows["target_id"]])
            self._window.add(batch)
            pending.clear()

        added = 0
        for key, value in self._database.scan(_EVENTS):
            if int.from_bytes(key[1:]) >= self._checkpoint.next_block:
                pending.append(Batch.from_bytes(value))
                self._journal += len(pending[-1])
                if self._journal - added >= _LOAD_ROWS:
                    added = self._journal
                    add_pending()
        add_pending()
        return np.concatenate(marked)


def _sortable(time: int) -> bytes:
    return (time + 2 * FOREVER).to_bytes(8)
