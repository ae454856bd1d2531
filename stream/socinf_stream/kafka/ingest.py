"""The ingest stage of one input partition. Its output and its offset are committed together."""

import asyncio
import logging

from aiokafka import TopicPartition
from aiokafka.errors import IllegalStateError, UnknownTopicOrPartitionError
from faust.types import TP

from .connection import Connection, commit
from .conversion import GAP, Message
from .hooks import Fetched, Tap

log = logging.getLogger(__name__)


class Lane:
    def __init__(self, connection: Connection, partition: TP, taps: dict[TP, Tap]) -> None:
        self._connection, self._partition, self._taps = connection, partition, taps
        self._converted: list[tuple[Fetched, list[Message]]] = []
        self._wake = asyncio.Event()
        self._closed = False
        self.tap: Tap | None = None

    def put(self, fetched: Fetched, messages: list[Message]) -> None:
        self._converted.append((fetched, messages))
        self._wake.set()

    def close(self) -> None:
        """Stop after the transaction in hand. Whoever is next reads the rest again."""
        self._closed = True
        self._wake.set()
        self._taps.pop(self._partition, None)

    async def run(self) -> None:
        cluster, partition = self._connection.cluster, TopicPartition(*self._partition)
        # Fencing comes first: only then is the last owner's offset final.
        async with self._connection.producer(f"ingest.{partition.topic}.{partition.partition}") as producer:

            async def advance(messages: list[Message], offset: int) -> None:
                """Steps 1 and 2 of the commit: write the batches; commit them with the input offset."""
                addressed = [(cluster.topic(role), key, value) for role, key, value in messages]
                await commit(producer, addressed, cluster.app, {partition: (offset, topic_id)})

            topic_id, position, lost = await asyncio.to_thread(self._locate)
            if lost:
                await advance([GAP], position)
            if self._closed:
                return
            self._taps[self._partition] = self.tap = Tap(position)
            while converted := await self._take():
                for fetched, _ in converted:
                    if fetched.start != position:
                        raise IllegalStateError(f"records from offset {position} were skipped")
                    position = fetched.end
                await advance([message for _, messages in converted for message in messages], position)
                self.tap.finished += len(converted)

    async def _take(self) -> list[tuple[Fetched, list[Message]]]:
        """All that was converted during the last transaction goes in the next. Nothing once closed."""
        await self._wake.wait()
        self._wake.clear()
        converted, self._converted = self._converted, []
        return [] if self._closed else converted

    def _locate(self) -> tuple[str, int, bool]:
        """The topic's id, where to read from, and whether Kafka dropped records that were never read."""
        admin, (name, number) = self._connection.admin, self._partition
        if not (topic := admin.describe([name]).get(name)):
            raise UnknownTopicOrPartitionError(name)
        start, end = admin.span(name, number)
        offset, read_from = admin.committed().get((name, number), (start, ""))
        if read_from not in ("", topic.id):  # an operator's offset reset carries no id
            return topic.id, start, False
        if start <= offset <= end:
            return topic.id, offset, False
        log.error(
            f"INPUT WAS LOST: partition {number} of {name} was read up to offset {offset}, but Kafka now "
            f"holds {start} to {end}. The window is marked as not full. Raise the topic's retention."
        )
        return topic.id, start, True
