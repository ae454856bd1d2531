"""Records in, batches out: parse, analyse the text, pack."""

from collections.abc import Sequence
from typing import Any

from ..settings import Settings
from .batch import Batch
from .formats.format import IGNORED
from .objects import SOURCE, read_objects
from .options import MAX_RECORD_BYTES, ReadOptions
from .packing import pack
from .parsed import AT_ONCE, Parsed
from .records import JsonReader
from .text import TextAnalyser


class Decoder:
    """Bad records never raise: they are counted in the batch, with their place and reason."""

    def __init__(
        self,
        settings: Settings,
        options: ReadOptions | None = None,
        *,
        max_record_bytes: int = MAX_RECORD_BYTES,
    ) -> None:
        self.settings = settings
        self.options = options or ReadOptions()
        self.max_record_bytes = max_record_bytes
        self.json = JsonReader(self.options, max_record_bytes)
        self._text = TextAnalyser(settings)

    def decode(self, events: Any) -> Batch:
        """A dict; an iterable of dicts, Events or lines; JSON as bytes or text; or a data frame."""
        batches = [self.finish(parsed) for parsed in read_objects(events, self.json, self.options)]
        return batches[0] if len(batches) == 1 else Batch.concat(batches or [self.finish(Parsed(SOURCE))])

    def records(self, records: Sequence[bytes], source: str, places: Sequence[int]) -> Batch:
        """One JSON value each, such as Kafka values or websocket frames. An empty one is ignored."""
        pieces = (slice(at, at + AT_ONCE) for at in range(0, len(records), AT_ONCE))
        return Batch.concat(
            [self.finish(self.json.records(records[at], source, places[at], IGNORED)) for at in pieces]
        )

    def finish(self, parsed: Parsed) -> Batch:
        batch, left_out = pack(parsed.events, self._text.annotate(parsed.events))
        if left_out:
            places = parsed.places()
            for index, reason in left_out:
                parsed.reject(places[index], reason)
        batch.rejections = sorted(parsed.rejections, key=lambda rejection: rejection.place)
        batch.rejected = len(batch.rejections)
        batch.ignored += parsed.ignored
        return batch
