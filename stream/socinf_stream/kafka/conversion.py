"""What the ingest stage makes of a fetch: the messages for the batches, lasting and rejected topics."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from socinf_incremental.events.batch import ROW, Batch
from socinf_incremental.events.decoder import Decoder

from .lasting import lasting_rows, new_key
from .rejected import EXCERPT_BYTES, RejectedRecord

PIECE_BYTES = 2**20
# Unpacked together, since compressed input can be vast.
_DECODE_RECORDS = 8_000
_DECODE_BYTES = 8 * 2**20

Records = tuple[list[int], list[bytes]]  # offsets and values


class Message(NamedTuple):
    role: str  # the topic, without its prefix
    key: bytes | None
    value: bytes | None


GAP = Message("batches", b"gap", Batch().to_bytes())  # input was lost here


def convert(decoder: Decoder, topic: str, partition: int, records: Iterable[Records]) -> list[Message]:
    messages = []
    for offsets, values in _gather(records):
        batch = decoder.records(values, topic, offsets)
        messages += [Message("batches", None, piece.to_bytes()) for piece in split(batch)]
        if len(lasting := lasting_rows(batch)):
            messages += [Message("lasting", new_key(), piece.to_bytes()) for piece in split(lasting)]
        by_offset = dict(zip(offsets, values, strict=True)) if batch.rejections else {}
        for rejection in batch.rejections:
            rejected = RejectedRecord(
                reason=rejection.reason,
                topic=topic,
                partition=partition,
                offset=rejection.place,
                record=by_offset[rejection.place][:EXCERPT_BYTES].decode(errors="backslashreplace"),
            )
            messages.append(Message("rejected", None, msgspec.json.encode(rejected)))
    return messages


def split(batch: Batch, limit: int = PIECE_BYTES) -> list[Batch]:
    """Pieces that pass `limit` by one event at most. The first carries the counts."""
    if batch.rows.nbytes + batch.labels.nbytes <= limit:
        return [batch]
    sizes = batch.rows["label_bytes"].astype(np.int64) + ROW.itemsize
    cuts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // limit)) + 1
    pieces = [batch.take(rows) for rows in np.split(np.arange(len(batch)), cuts)]
    pieces[0].rejected, pieces[0].ignored = batch.rejected, batch.ignored
    return pieces


def _gather(records: Iterable[Records]) -> Iterator[Records]:
    offsets: list[int] = []
    values: list[bytes] = []
    size = 0
    for more_offsets, more_values in records:
        offsets += more_offsets
        values += more_values
        size += sum(map(len, more_values))
        if len(values) >= _DECODE_RECORDS or size >= _DECODE_BYTES:
            yield offsets, values
            offsets, values, size = [], [], 0
    if values:
        yield offsets, values
