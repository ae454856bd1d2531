"""`socinf rank` on a long file beside polars and the batch job, as whole processes; memory; restart."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil

from socinf_incremental.events.event import KINDS

from . import batch_job
from .harness import figure, report
from .loads import WINDOW, Load, size_parser

_SERVE = ("-m", "socinf_stream", "serve", "--format", "jsonl", "--every", "1h", "--port", "0", "--state")
_FIRST_RANKING = """import os, sys
from socinf_incremental import Scorer
Scorer(state=sys.argv[1]).refresh()["ip.influence"].top()
os._exit(0)"""


def run(*arguments: object) -> tuple[float, int]:
    """A Python process's seconds, and the peak of its own and its children's memory together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.03)
    if process.returncode:
        raise RuntimeError(process.stderr.read().decode())
    return time.perf_counter() - start, peak


def batch_from_file(path: str) -> None:
    """Read, code the strings as integers, drop repeats, and recompute."""
    lists = dict.fromkeys(("topics", "mentions"), pl.List(pl.String))
    schema = dict.fromkeys(("type", "id", "user", "target_user", "target_id"), pl.String)
    people = pl.Categorical("people")

    events = (
        pl.scan_ndjson(path, schema=schema | lists | {"time": pl.Int64, "sentiment": pl.Int8})
        .select(
            "time",
            pl.col("sentiment").fill_null(0),
            # Hashing ids is far quicker than interning them. An item need be unique only for its user.
            *(
                pl.when(pl.col(name).is_null())
                .then(-1)
                .otherwise((pl.col(name).hash() % 2**31).cast(pl.Int32))
                .alias(name)
                for name in ("id", "target_id")
            ),
            pl.col("user", "target_user").cast(people),
            kind=pl.col("type").cast(pl.Enum(KINDS)).to_physical().cast(pl.Int8),
            identity=pl.col("id").hash() ^ pl.col("type").hash(),
            topic=pl.col("topics").list.first().cast(pl.Categorical("topics")),
            mention=pl.col("mentions").list.first().cast(people),
        )
        .collect(engine="streaming")
    )
    events = events.with_columns(pl.selectors.categorical().to_physical().cast(pl.Int32).fill_null(-1))
    events = events.filter(pl.col("identity").is_first_distinct()).sort("time")
    batch_job.recompute(events, events["time"].max(), WINDOW)


def main() -> None:
    options = size_parser(__doc__).parse_args()
    with TemporaryDirectory() as folder:
        path, state = Path(folder, "events.jsonl"), Path(folder, "state")
        Load(options.events, options.shape, options.seed, 0).write_window(path)
        ours, our_peak = run("-m", "socinf_stream", "rank", path, "--format", "jsonl")
        peer, peer_peak = run("-c", f"import {__spec__.name} as peer; peer.batch_from_file({str(path)!r})")
        report("socinf rank", ours=ours, peer_name="polars and the batch job", peer=peer)
        figure("its peak memory", our_peak / options.events, "bytes per event")
        figure("the peer's", peer_peak / options.events, "bytes per event")

        storing, peak = run(*_SERVE, state, path)
        figure("peak memory of socinf serve, filling its state", peak / options.events, "bytes per event")
        figure(
            "state on disk",
            sum(file.stat().st_size for file in state.iterdir()) / options.events,
            "bytes per event",
        )
        restart, peak = run("-c", _FIRST_RANKING, state)
        figure("peak memory after a restart", peak / options.events, "bytes per event")
        report(
            "restart to the first ranking",
            ours=restart,
            peer_name="socinf serve reading the file",
            peer=storing,
        )
        report(
            "restart to the first ranking", ours=restart, peer_name="socinf rank reading the file", peer=ours
        )


if __name__ == "__main__":
    main()
