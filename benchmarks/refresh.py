"""A tick on a full window, beside the batch job; and each solver beside the libraries."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from statistics import median

import msgspec

from socinf_incremental import Scorer

from . import batch_job
from .harness import figure, report, timed
from .loads import WINDOW, Load, as_scores, size_parser, worst_error
from .solvers import compare_solvers

SOLVER_TICKS = 15


def time_ticks(ticks: Iterable[tuple[int, bytes]], scorer: Scorer) -> tuple[int, dict[str, list[float]]]:
    """The last tick's time, and the seconds of each tick by stage."""
    seconds = defaultdict(list)
    for at, lines in ticks:
        adding = timed(lambda: scorer.add(lines))[0]  # noqa: B023
        refreshing = timed(lambda: scorer.refresh(at))[0]  # noqa: B023
        stages = scorer.rankings.timings | {"tick": adding + refreshing}
        stages["solve"], stages["apply"] = refreshing - stages["apply"], stages["apply"] + adding
        stages["messages"] = timed(
            lambda: [msgspec.json.encode(r.message()) for r in scorer.rankings.values()]
        )[0]
        for stage, value in stages.items():
            seconds[stage].append(value)
    return at, seconds


def main() -> None:
    parser = size_parser(__doc__)
    parser.add_argument("--ticks", type=int, default=100)
    parser.add_argument("--tick-only", action="store_true", help="skip the solvers and the smaller window")
    options = parser.parse_args()
    load = Load(options.events, options.shape, options.seed, options.ticks + SOLVER_TICKS)
    ticks = load.ticks()
    filling, scorer = timed(load.filled)
    at, seconds = time_ticks(islice(ticks, options.ticks), scorer)
    sizes = {
        key: (scorer.rankings[key].users, scorer.rankings[key].edges) for key in list(scorer.rankings)[1:4]
    }
    print(
        f"{options.shape}: {scorer.held_events:,} events, filled in {filling:.1f} s; users and edges: {sizes}"
    )
    typical = {stage: median(values) for stage, values in seconds.items()}
    print("median ms by stage:", {stage: round(1000 * value, 1) for stage, value in typical.items()})

    window = batch_job.without_deleted(load.until(at))
    runs = [timed(lambda: batch_job.recompute(window, at, WINDOW)) for _ in range(2)]
    report("median tick", ours=typical["tick"], peer_name="batch job", peer=min(run[0] for run in runs))
    figure(f"slowest of {options.ticks} ticks", max(seconds["tick"]) / typical["tick"], "times the median")
    slowest = seconds["tick"].index(max(seconds["tick"]))
    print(
        f"that was tick {slowest + 1}, in ms:",
        {stage: round(1000 * each[slowest]) for stage, each in seconds.items()},
    )
    exact = batch_job.recompute(window, at, WINDOW, slack=1e-4)
    figure("our largest error", worst_error(as_scores(scorer.rankings), exact), "relative")
    figure("the batch job's", worst_error(runs[0][1], exact), "relative")
    if options.tick_only:
        return
    compare_solvers(scorer, window.filter(window["time"] > at - WINDOW), ticks)
    scorer.close()
    small = Load(options.events // 10, options.shape, options.seed, options.ticks)
    tenth = time_ticks(small.ticks(), small.filled())[1]
    for stage in ("apply", "solve"):
        figure(
            f"{stage}, beside a window a tenth the size",
            typical[stage] / median(tenth[stage]),
            "times as long",
        )


if __name__ == "__main__":
    main()
