"""The peers of benchmarks.kafka_ingest. Each only counts interactions per pair of users, in its own state.

Each returns the seconds from its first record to the commit that covers its last.
"""

import asyncio
import time
from pathlib import Path


def faust_table(address: str, topic: str, count: int, folder: Path) -> float:
    """An ordinary agent with a Table, held in memory: the faster of Faust's stores."""
    import faust

    async def run() -> float:
        app = faust.App(f"{topic}-faust", broker=f"kafka://{address}", datadir=folder, web_enabled=False)
        pairs = app.Table("pairs", default=int, partitions=1)
        began: list[float] = []
        done = asyncio.Event()

        @app.agent(app.topic(topic, partitions=1))
        async def tally(stream: faust.StreamT) -> None:
            async for seen, event in stream.enumerate(1):
                if seen == 1:
                    began.append(time.perf_counter())
                if "target_user" in event:
                    pairs[f"{event['user']}>{event['target_user']}"] += 1
                if seen == count:
                    done.set()

        await app.start()
        await done.wait()
        await app.producer.flush()
        await app.consumer.commit()
        seconds = time.perf_counter() - began[0]
        await app.stop()
        return seconds

    return asyncio.run(run())


def quix_state(address: str, topic: str, count: int, folder: Path) -> float:
    """Records arrive keyed by their pair, so Quix Streams needs no repartitioning. It runs at least once."""
    from quixstreams import Application, State

    app = Application(
        broker_address=address,
        consumer_group=f"{topic}-quix",
        auto_offset_reset="earliest",
        state_dir=folder,
        loglevel="ERROR",
        producer_extra_config={"linger.ms": 100, "compression.type": "lz4"},
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
    )
    began: list[float] = []

    def tally(event: dict[str, object], state: State) -> None:
        if not began:
            began.append(time.perf_counter())
        if "target_user" in event:
            state.set("count", state.get("count", 0) + 1)

    app.dataframe(app.topic(topic)).update(tally, stateful=True)
    app.run(count=count, collect=False)
    return time.perf_counter() - began[0]
