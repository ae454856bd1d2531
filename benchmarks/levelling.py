"""Memory and disk over ten window lengths of a feed whose users, topics and links never come back.

python -m benchmarks.levelling --events 100000
"""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from socinf_incremental import Settings
from socinf_incremental.events.decoder import Decoder
from socinf_incremental.events.event import Event
from socinf_incremental.monitor.history import MOST_FRAMES
from socinf_stream.service.options import ServiceOptions
from socinf_stream.service.runner import Service

from .harness import figure

WINDOWS = 10
# A real window has 18,000 ticks, and the history is full early in the first. Here it is by the third.
TICKS_A_WINDOW = MOST_FRAMES // 2
SETTINGS = Settings(window="300h")
START = 1_600_000_000_000
ALLOWED_GROWTH = 1.15


def passing_crowd(first: int, count: int, per_window: int) -> list[Event]:
    """Each event is by one of the accounts that joined lately, and answers a recent tweet."""
    rng = np.random.default_rng(first)
    numbers = np.arange(first, first + count)
    users = numbers // 8 - (rng.random(count) ** 3 * per_window / 16).astype(int)
    parents = (numbers - (rng.random(count) ** 3 * per_window / 8).astype(int)) // 10 * 10
    events = []
    for number, user, parent in zip(numbers.tolist(), users.tolist(), parents.tolist(), strict=True):
        event = Event(
            "tweet", START + number * SETTINGS.window_ms // per_window, user, number, name=f"n{user}"
        )
        if number % 10 < 6:
            event.topics = [f"big{number * 50 // per_window}" if number % 10 == 0 else f"small{number // 50}"]
            event.urls = [f"https://example.org/{number // 4}"]
        elif number % 1000 == 999:
            event.type, event.target_id = "delete", parent + 1
        else:
            event.type, event.target_id = "retweet" if number % 10 < 9 else "comment", parent
        events.append(event)
    return events


def folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # compaction runs in the background
            total += path.stat().st_size
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000, help="in each window")
    per_window = parser.parse_args().events
    per_tick, decoder = per_window // TICKS_A_WINDOW, Decoder(SETTINGS)
    sizes: dict[str, list[int]] = {"resident memory": [], "the engine's own memory": [], "disk": []}

    with tempfile.TemporaryDirectory() as folder, Service(ServiceOptions(every=None)) as service:
        loop = service.start_loop(SETTINGS, folder)
        for tick in range(WINDOWS * TICKS_A_WINDOW):
            loop.submit(decoder.decode(passing_crowd(tick * per_tick, per_tick, per_window)))
            loop.tick().result()
            now = service.budget.used(), loop.progress.memory_bytes, folder_bytes(Path(folder))
            for series, size in zip(sizes.values(), now, strict=True):
                series.append(size)

    growths = []
    for what, series in sizes.items():
        # Compaction makes a sawtooth, so each window's ticks are averaged.
        means = np.reshape(series, (WINDOWS, TICKS_A_WINDOW)).mean(axis=1) / 1e6
        print(f"{what} by window, MB: {' '.join(f'{mean:.1f}' for mean in means)}")
        growths.append(means[9] / means[2])
        figure(f"{what}, tenth window against third", round(100 * growths[-1]), "%")
    if max(growths) > ALLOWED_GROWTH:
        raise SystemExit("It did not level off.")


if __name__ == "__main__":
    main()
