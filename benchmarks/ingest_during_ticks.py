"""How much ticks slow the road from JSON lines to synced state.

python -m benchmarks.ingest_during_ticks --events 1000000
"""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Sequence

import msgspec

from socinf_incremental.events.decoder import Decoder
from socinf_stream.service.loop import ScoringLoop
from socinf_stream.service.options import ServiceOptions
from socinf_stream.service.runner import Service

from .harness import figure
from .levelling import SETTINGS, passing_crowd

BLOCK = 5_000


def ingest(loop: ScoringLoop, decoder: Decoder, blocks: Sequence[bytes]) -> float:
    """Seconds until the last block is durable."""
    started = time.perf_counter()
    [loop.submit(decoder.decode(block)) for block in blocks][-1].result()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="in the window")
    held = max(parser.parse_args().events // BLOCK, 10) * BLOCK
    trial = min(held // 5, 400_000) // BLOCK  # blocks: too few to bring a tick forward
    encode, decoder = msgspec.json.Encoder().encode_lines, Decoder(SETTINGS)
    feed = (encode(passing_crowd(first, BLOCK, held)) for first in itertools.count(0, BLOCK))

    with tempfile.TemporaryDirectory() as folder, Service(ServiceOptions(every=None)) as service:
        loop = service.start_loop(SETTINGS, folder)
        for block in itertools.islice(feed, held // BLOCK):
            loop.submit(decoder.decode(block))
        loop.tick().result()
        idle, busy, ticks, drains = [], [], [], []
        for _ in range(3):
            idle.append(ingest(loop, decoder, list(itertools.islice(feed, trial))))
            blocks = list(itertools.islice(feed, trial))
            # This tick applies the idle trial's events, so it is far longer than one after a usual minute.
            started, ended = time.perf_counter(), []
            loop.tick().add_done_callback(lambda _, ended=ended: ended.append(time.perf_counter()))
            busy.append(ingest(loop, decoder, blocks))
            ticks.append(ended[0] - started)
            drains.append(started + busy[-1] - ended[0])
            loop.tick().result()

    lost = statistics.median(busy) - statistics.median(idle)
    every = ServiceOptions().every or 0
    figure("ingest with no tick", round(trial * BLOCK / statistics.median(idle)), "events/s")
    figure("a tick that applies one such burst", round(statistics.median(ticks), 3), "s")
    figure(
        "a burst sent as that tick starts, against the idle rate",
        round(100 * statistics.median(idle) / statistics.median(busy)),
        "%",
    )
    figure("from the tick's end until that burst is durable, at worst", round(max(drains), 3), "s")
    figure("ingest time that the tick cost", round(lost, 3), "s")
    if max(drains) + max(ticks) > every:
        raise SystemExit("Ingest would not have caught up before the next tick.")


if __name__ == "__main__":
    main()
