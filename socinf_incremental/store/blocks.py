"""Accepted events, as blocks of columns that expire whole."""

from collections.abc import Iterator

import numpy as np

from ..events.batch import ROW, Batch
from ..events.event import COMMENT, DELETE, FOLLOW, FORGET, UNFOLLOW
from ..times import ALWAYS, FOREVER, HOUR
from ..window.window import Window

_ROWS = 1 << 14


def without_erased(batch: Batch, window: Window) -> Batch:
    """`batch` itself, if it holds nothing of an erased account."""
    if window.tables.erased.held == 0:
        return batch
    rows = batch.rows
    by_erased = (window.erased_until(rows["user"]) >= batch.time) & (batch.kind <= UNFOLLOW)
    at_erased = window.erased_until(rows["target_user"]) >= batch.time
    if not (by_erased.any() or at_erased.any()):
        return batch
    is_follow = (batch.kind == FOLLOW) | (batch.kind == UNFOLLOW)
    return batch.without_targets(at_erased).take(~(by_erased | (at_erased & is_follow)))


def to_blocks(batch: Batch, window: Window) -> Iterator[tuple[int, Batch]]:
    """Each block, with the time that has to leave the window before it can go."""
    batch = without_erased(batch, window)
    is_notice = batch.kind >= DELETE
    if is_notice.any():
        # Deletes and forgets need no labels, so an erased account's id is not kept in the very record of it.
        notices = Batch(batch.rows[is_notice])
        notices.rows["label_bytes"] = notices.rows["target_user"] = 0
        notices.rows["user"][notices.kind == DELETE] = 0
        waits = np.maximum(notices.time, window.clock.newest[0])
        yield from _bucketed(notices, np.where(notices.kind == FORGET, FOREVER, waits), window)
        batch = batch.take(~is_notice)
    yield from _bucketed(batch, np.where(batch.kind <= COMMENT, batch.time, ALWAYS), window)


def deletion_blocks(window: Window) -> Iterator[tuple[int, Batch]]:
    """A delete may expire before what it removed. These stand in for it as long as that is stored."""
    for ids, times in window.deleted:
        marks = Batch(np.zeros(len(ids), ROW))
        marks.kind[:], marks.time[:], marks.rows["id"], marks.rows["target_id"] = DELETE, ALWAYS, ~ids, ids
        yield from _bucketed(marks, times, window)


def _bucketed(batch: Batch, times: np.ndarray, window: Window) -> Iterator[tuple[int, Batch]]:
    times = np.where(times == ALWAYS, FOREVER, times)
    buckets = times // (FOREVER if window.rules.span == FOREVER else max(window.rules.span // 16, HOUR // 60))
    if len(batch) and buckets.min() != buckets.max():
        order = np.argsort(buckets, kind="stable")
        batch, times, buckets = batch.take(order), times[order], buckets[order]
    starts = np.union1d(np.flatnonzero(np.diff(buckets)) + 1, np.arange(0, len(batch), _ROWS)).tolist()
    label_starts = np.concatenate([[0], np.cumsum(batch.rows["label_bytes"])])
    for start, end in zip(starts, [*starts[1:], len(batch)], strict=False):
        block = Batch(batch.rows[start:end], batch.labels[label_starts[start] : label_starts[end]])
        yield int(times[start:end].max()), block
