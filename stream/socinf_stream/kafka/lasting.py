"""The lasting topic: events that still count when the window has passed them.

Kafka compacts by order of arrival, and the newest follow is decided by its date. So each message has a key
of its own, and `sweep` rewrites or deletes messages under those keys; compaction then purges the old bytes.
"""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator

import numpy as np

from socinf_incremental.events.batch import Batch
from socinf_incremental.events.event import DELETE, FOLLOW, FORGET
from socinf_incremental.times import ALWAYS, DAY

from .connection import Connection, commit

_MERGED_BYTES = 2**19


def lasting_rows(batch: Batch) -> Batch:
    lasts = (batch.kind >= FOLLOW) | (batch.time == ALWAYS)
    return batch.take(lasts) if lasts.any() else Batch()


def new_key() -> bytes:
    """Begins with the time of arrival, which outlives any rewriting."""
    return f"{time.time_ns() // 1_000_000}/{uuid.uuid4().hex}".encode()


async def current(connection: Connection) -> AsyncIterator[tuple[bytes, Batch]]:
    """Each live message, without the old versions that Kafka has yet to purge."""
    topic = connection.cluster.topic("lasting")
    _, end = await asyncio.to_thread(connection.admin.span, topic)
    newest: dict[bytes | None, int] = {}
    async for records, _ in connection.read(topic, end=end):
        newest |= {record.key: record.offset for record in records if record.offset < end}
    async for records, _ in connection.read(topic, end=end):
        for record in records:
            if record.value and newest.get(record.key) == record.offset:
                yield record.key, Batch.from_bytes(record.value)


async def sweep(connection: Connection, spent_before: int) -> None:
    """Drop what erased accounts left, and deletes of posts that arrived before `spent_before`.

    Also joins small messages of the same day, so that a trickle of follows does not slow a rebuild.
    """
    purge = _Purge()
    async for _, batch in current(connection):
        purge.learn(batch)
    await asyncio.to_thread(purge.prepare)
    topic = connection.cluster.topic("lasting")
    group: dict[bytes, Batch] = {}
    size, day, changed = 0, None, False
    async with connection.producer("sweep") as producer:

        async def rewrite() -> None:
            if changed or len(group) > 1:
                merged, last = Batch.concat(list(group.values())), max(group)
                values = dict.fromkeys(group) | {last: merged.to_bytes() if len(merged) else None}
                await commit(producer, [(topic, key, value) for key, value in values.items()])

        async for key, batch in current(connection):
            arrived = int(key.partition(b"/")[0])
            kept = purge.apply(batch, drop_deletes=arrived < spent_before)
            more = kept.rows.nbytes + kept.labels.nbytes
            if size + more > _MERGED_BYTES or arrived // DAY != day:
                await rewrite()
                group, size, day, changed = {}, 0, arrived // DAY, False
            group[key] = kept
            size, changed = size + more, changed or kept is not batch
        await rewrite()


class _Purge:
    def __init__(self) -> None:
        self._id_parts = [np.empty(0, np.int64)]
        self._forgets = [Batch().rows]

    def learn(self, batch: Batch) -> None:
        self._id_parts.append(batch.rows["id"][batch.kind < DELETE])
        self._forgets.append(batch.rows[batch.kind == FORGET])

    def prepare(self) -> None:
        self._ids = np.sort(np.concatenate(self._id_parts))
        forgets = np.concatenate(self._forgets)
        forgets = forgets[np.lexsort((-forgets["time"], forgets["user"]))]  # each user's newest first
        self._erased, self._erased_until = forgets["user"].copy(), forgets["time"].copy()

    def apply(self, batch: Batch, *, drop_deletes: bool) -> Batch:
        """The same object if nothing goes."""
        by_erased, to_erased = (
            self._is_erased(batch, column) & (batch.kind < DELETE) for column in ("user", "target_user")
        )
        gone = by_erased | (to_erased & (batch.kind >= FOLLOW))
        if drop_deletes:
            gone |= (batch.kind == DELETE) & ~_find(self._ids, batch.rows["target_id"])[0]
        return batch.without_targets(to_erased).take(~gone) if (gone | to_erased).any() else batch

    def _is_erased(self, batch: Batch, column: str) -> np.ndarray:
        found, at = _find(self._erased, batch.rows[column])
        found[found] = batch.time[found] <= self._erased_until[at[found]]
        return found


def _find(ordered: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at = ordered.searchsorted(values)
    return ordered.searchsorted(values, "right") > at, at
