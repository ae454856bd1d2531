"""How long the command takes to start, as whole processes, beside importing NumPy and SciPy."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from socinf_incremental.times import DAY
from socinf_stream.simulation import START, Conversation

from .harness import report

PEER = "import numpy, scipy.sparse"


def best_time(*arguments: str, runs: int) -> float:
    """The first run warms the disk cache and compiles, and so is never the best."""
    times = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()

    conversation, events, now = Conversation(residents=40), [], START
    while len(events) < arguments.events:
        events += conversation.until(now := now + DAY)
    peer = best_time("-c", PEER, runs=arguments.runs)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.jsonl")
        path.write_bytes(msgspec.json.Encoder().encode_lines(events[: arguments.events]))
        for what, words in (
            ("socinf --help", ["--help"]),
            (f"socinf rank on {arguments.events:,} events", ["rank", str(path)]),
        ):
            ours = best_time("-m", "socinf_stream", *words, runs=arguments.runs)
            report(what, ours=ours, peer_name=PEER, peer=peer)


if __name__ == "__main__":
    main()
