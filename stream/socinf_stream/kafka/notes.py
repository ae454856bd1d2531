"""The notes topic: the few facts that every worker must agree on, and that outlive any one disk."""

import asyncio
from typing import TypeVar

import msgspec
from msgspec import Struct

from socinf_incremental.errors import SettingsError
from socinf_incremental.settings import Settings
from socinf_incremental.store.compatibility import ingest_settings
from socinf_incremental.times import FOREVER

from .cluster import Cluster
from .connection import Connection, send
from .failures import decode

T = TypeVar("T")


class History(Struct, frozen=True):
    """What socinf has chosen to keep. If Kafka holds less, something else took it."""

    topic_ids: tuple[str, str]  # of the batches and lasting topics
    start: int = 0  # batches before this were trimmed,
    window_ms: int = FOREVER  # having left a window this long


async def read_note(connection: Connection, name: str, kind: type[T]) -> T | None:
    topic = connection.cluster.topic("notes")
    value = (await connection.newest(topic)).get(name.encode())
    return None if value is None else decode(topic, value, kind)


def note_message(cluster: Cluster, name: str, value: object) -> tuple[str, bytes, bytes]:
    return cluster.topic("notes"), name.encode(), msgspec.json.encode(value)


async def write_note(connection: Connection, name: str, value: object) -> None:
    async with connection.producer() as producer:
        await send(producer, [note_message(connection.cluster, name, value)])


async def internal_topic_ids(connection: Connection) -> tuple[str, str]:
    names = [connection.cluster.topic(role) for role in ("batches", "lasting")]
    topics = await asyncio.to_thread(connection.admin.describe, names)
    batches, lasting = (topics[name].id if name in topics else "" for name in names)
    return batches, lasting


async def agree(connection: Connection, settings: Settings) -> None:
    """Write a new application's notes, or refuse settings that its batches were not made with."""
    cluster = connection.cluster
    ours = ingest_settings(settings)
    theirs = await read_note(connection, "analysis", dict)
    if theirs == ours:
        return
    if theirs is None:
        await write_note(connection, "history", History(await internal_topic_ids(connection)))
    elif (await asyncio.to_thread(connection.admin.span, cluster.topic("batches")))[1] > 0:
        changed = next(name for name in ours if ours[name] != theirs.get(name))
        raise SettingsError(
            f"{cluster.topic('batches')} was made with {changed} = {theirs.get(changed)!r},"
            " and keeps no text. Set it back, or read the input again with a new --app and --state and"
            f" --input-topic {','.join(cluster.inputs)}."
        )
    await write_note(connection, "analysis", ours)
