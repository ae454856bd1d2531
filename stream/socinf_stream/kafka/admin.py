"""Creating, checking and measuring topics, with kafka-python. Every call blocks."""

import logging
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec
from kafka.protocol.consumer import IsolationLevel

from .cluster import BrokerError, Cluster
from .topics import DEFAULT_PARTITIONS, Layout, faults

log = logging.getLogger(__name__)

Partition = tuple[str, int]
TIMEOUT_MS = 10_000


class Topic(NamedTuple):
    id: str  # changes when the topic is deleted and made again
    partitions: int


class Admin:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._client = KafkaAdminClient(
            **cluster.client_options,
            bootstrap_timeout_ms=TIMEOUT_MS,
            request_timeout_ms=TIMEOUT_MS,
            reconnect_backoff_max_ms=1000,
            max_in_flight_requests_per_connection=1000,  # every stage may ask at once
        )

    def close(self) -> None:
        self._client.close()

    def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those of the topics that exist."""
        found = {}
        for topic in self._client.describe_topics(list(names)):
            error = errors.for_code(topic["error_code"])
            if error is errors.NoError:
                found[topic["name"]] = Topic(str(topic["topic_id"]), len(topic["partitions"]))
            elif error is not errors.UnknownTopicOrPartitionError:
                raise error(topic["name"])
        return found

    def ensure(self, layouts: Mapping[str, Layout]) -> dict[str, Topic]:
        """Create the topics that are missing, and refuse to go on if one is set up to lose data."""
        existing = self.describe(layouts)
        if missing := {name: layout for name, layout in layouts.items() if name not in existing}:
            self._create(missing)
        topics = self.describe(layouts)
        configs = self._configs([name for name in existing if layouts[name].required])
        problems = [
            fault
            for name, topic in existing.items()
            for fault in faults(name, layouts[name], topic.partitions, configs.get(name, {}))
        ]
        if problems:
            raise BrokerError("the topic " + " The topic ".join(problems))
        return topics

    def warn_of_compaction(self, inputs: Iterable[str]) -> None:
        """Not refused: the topic may be another team's, and keyed by event id."""
        with suppress(errors.TopicAuthorizationFailedError):
            for name, config in self._configs(list(inputs)).items():
                if "compact" in config.get("cleanup.policy", ""):
                    log.warning(
                        "%s is compacted, so events that share a key may go before they are read", name
                    )

    def starts(self, partitions: Iterable[Partition]) -> dict[Partition, int]:
        return self._offsets(partitions, OffsetSpec.EARLIEST, IsolationLevel.READ_UNCOMMITTED)

    def ends(self, partitions: Iterable[Partition], *, stable: bool = False) -> dict[Partition, int]:
        """With `stable`, where the oldest open transaction begins: what can be read without waiting."""
        isolation = IsolationLevel.READ_COMMITTED if stable else IsolationLevel.READ_UNCOMMITTED
        return self._offsets(partitions, OffsetSpec.LATEST, isolation)

    def span(self, topic: str, partition: int = 0) -> tuple[int, int]:
        key = (topic, partition)
        return self.starts([key])[key], self.ends([key])[key]

    def committed(self) -> dict[Partition, tuple[int, str]]:
        """The group's offsets, each with the id of the topic that it was read from."""
        for _ in range(20):
            with suppress(errors.CoordinatorNotAvailableError, errors.CoordinatorLoadInProgressError):
                offsets = self._client.list_group_offsets(self._cluster.app)[self._cluster.app]
                break
            time.sleep(0.1)  # a new cluster makes its offsets topic on first use
        else:
            raise errors.CoordinatorNotAvailableError(self._cluster.app)
        return {key: (each.offset, each.metadata) for key, each in offsets.items() if each.offset >= 0}

    def delete_before(self, topic: str, offset: int) -> None:
        self._client.delete_records({TopicPartition(topic, 0): offset})

    def _configs(self, names: list[str]) -> dict[str, dict[str, str]]:
        resources = [ConfigResource("TOPIC", name) for name in names]
        found = self._client.describe_configs(resources, config_filter="all")["topic"] if names else {}
        return {name: {key: each["value"] for key, each in config.items()} for name, config in found.items()}

    def _offsets(
        self, partitions: Iterable[Partition], which: OffsetSpec, isolation: IsolationLevel
    ) -> dict[Partition, int]:
        wanted = {TopicPartition(*partition): which for partition in partitions}
        found = self._client.list_partition_offsets(wanted, isolation) if wanted else {}
        return {partition: each.offset for partition, each in found.items()}

    def _create(self, layouts: Mapping[str, Layout]) -> None:
        copies = min(3, len(self._client.describe_cluster()["brokers"]))
        requests = {
            name: {
                "num_partitions": layout.partitions or DEFAULT_PARTITIONS,
                "replication_factor": copies,
                "configs": {
                    setting: str(value)
                    for setting, value in {
                        "min.insync.replicas": max(1, copies - 1),
                        **layout.advised,
                        **layout.required,
                    }.items()
                },
            }
            for name, layout in layouts.items()
        }
        for result in self._client.create_topics(requests, raise_errors=False)["topics"]:
            if errors.for_code(result["error_code"]) not in (errors.NoError, errors.TopicAlreadyExistsError):
                raise BrokerError(
                    f"Kafka would not create the topic {result['name']}: {result['error_message']}"
                    " Create it yourself, as docs/kafka.md describes."
                )
        self._client.wait_for_topics(list(layouts))
        log.info("created the topics %s", ", ".join(layouts))
