"""Sends a shard's ticks, each as one transaction. A worker that has been replaced can send none."""

import msgspec
from aiokafka import AIOKafkaProducer, TopicPartition

from ..service.tick import UNSHARDED, Status, Tick
from .connection import Connection, commit
from .failures import decode

_encode = msgspec.json.encode


class Publisher:
    def __init__(self, connection: Connection, producer: AIOKafkaProducer, shard: str) -> None:
        self._connection, self._producer, self._shard = connection, producer, shard
        self._inherited: set[str] = set()

    async def resume(self) -> int:
        """The highest sequence published so far by any shard, so that --shards can be turned on and off."""
        topic = self._connection.cluster.topic("status")
        statuses = [decode(topic, value, Status) for value in (await self._connection.newest(topic)).values()]
        self._inherited = {
            key for status in statuses for key in status.keys if self._shard in (UNSHARDED, owner(key))
        }
        return max((status.sequence for status in statuses), default=0)

    async def publish(self, tick: Tick, scored_up_to: int) -> None:
        """Steps 5 and 6 of the commit: write the tick; commit it."""
        cluster = self._connection.cluster
        rankings, alerts, status = map(cluster.topic, ("rankings", "alerts", "status"))
        dropped = self._inherited.union(tick.dropped).difference(tick.status.keys)
        messages = [
            *((rankings, key.encode(), _encode(message)) for key, message in tick.messages.items()),
            *((rankings, key.encode(), None) for key in sorted(dropped)),
            *((alerts, self._shard.encode(), _encode(alert)) for alert in tick.alerts),
            (status, self._shard.encode(), _encode(tick.status)),
        ]
        # Only lag monitors read this offset. The store has the true one.
        offsets = {TopicPartition(cluster.topic("batches"), 0): (scored_up_to, "")}
        await commit(self._producer, messages, f"{cluster.app}.score.{self._shard}", offsets)
        self._inherited = set()


def owner(key: str) -> str:
    """The shard that publishes a ranking. Baselines are made from the retweets that IP keeps."""
    algorithm = key.partition(".")[0]
    return "ip" if algorithm == "baseline" else algorithm
