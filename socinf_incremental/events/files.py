"""Files and standard input, whatever their format, a chunk at a time."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError
from .options import MAX_RECORD_BYTES, ReadOptions
from .parsed import Parsed
from .records import JsonReader
from .streams import BLOCK_BYTES, DamagedInput, Stream, as_utf8, open_stream

if TYPE_CHECKING:
    from .batch import Batch
    from .decoder import Decoder

# Each chunk has a fixed cost further on, so blocks of long records are gathered.
_CHUNK_RECORDS = 8_000
_CHUNK_BLOCKS = 32

_TABLE_FORMATS = ("snap", "csv", "tsv")
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_JSON_CONTENT = re.compile(rb'\A\s*[{\[]|^\{\s*"[^"]', re.MULTILINE)  # the first line may be a broken one


class Chunk(NamedTuple):
    batch: "Batch"
    position: int  # pass as `start` to resume after this chunk
    bytes_read: int  # so far, of the file as it is on disk


def read_batches(path: str, decoder: "Decoder", *, start: int = 0) -> Iterator[Chunk]:
    """`-` is standard input. A pipe's records are yielded as they arrive."""
    for parsed in read_native(path, decoder.options, start=start, max_record_bytes=decoder.max_record_bytes):
        yield Chunk(decoder.finish(parsed), parsed.position, parsed.bytes_read)


def read_native(
    path: str, options: ReadOptions | None = None, *, start: int = 0, max_record_bytes: int = MAX_RECORD_BYTES
) -> Iterator[Parsed]:
    """The same files as native events, with their text not yet analysed."""
    options = options or ReadOptions()
    with open_stream(str(path)) as stream:
        if options.input_format == "parquet" or stream.magic.startswith(b"PAR1"):
            from .tables.frames import read_parquet  # polars is slow to import

            yield from read_parquet(str(path), options, start)
            return
        chunk, blocks = Parsed(stream.name, position=start), 0
        try:
            for parsed in _read_text(stream, options, start, max_record_bytes):
                chunk.absorb(parsed)
                chunk.bytes_read = stream.bytes_read
                blocks += 1
                full = len(chunk.events) + len(chunk.rejections) >= _CHUNK_RECORDS or blocks == _CHUNK_BLOCKS
                if full or stream.is_pipe:
                    yield chunk
                    chunk, blocks = Parsed(stream.name, position=chunk.position), 0
        except DamagedInput as damage:
            chunk.reject(chunk.position + 1, str(damage))
        if blocks or chunk.rejections:
            chunk.bytes_read = stream.bytes_read
            yield chunk


def _read_text(stream: Stream, options: ReadOptions, start: int, limit: int) -> Iterator[Parsed]:
    blocks = as_utf8(iter(stream), options.encoding)
    head = b""
    for block in blocks:  # a pipe may start with keep-alives, or part of a line
        head += block
        if b"\n" in head.lstrip() or len(head) >= BLOCK_BYTES:
            break
    blocks = chain([head], blocks)
    if options.input_format == "auto":
        if head.startswith((b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0")):
            raise InputError(
                f"{stream.name} is an archive or a workbook. Unpack it, or save the sheet as CSV."
            )
        is_json = _JSON_NAME.search(stream.name) or _JSON_CONTENT.search(head[:65536]) or not head.strip()
    else:
        is_json = options.input_format not in _TABLE_FORMATS
    if is_json:
        return JsonReader(options, limit).stream(blocks, stream.name, start)
    from .tables.delimited import read_delimited

    return read_delimited(blocks, stream.name, options, start, limit)
