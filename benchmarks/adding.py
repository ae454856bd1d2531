"""`Scorer.add` through each of its inputs, at a size and at ten times it."""

import msgspec

from socinf_incremental import Scorer

from . import feeds
from .harness import figure, timed
from .loads import size_parser


def add_each(scorer: Scorer, inputs: list) -> None:
    for each in inputs:
        scorer.add(each)


def main() -> None:
    options = size_parser(__doc__, events=100_000).parse_args()
    for events, is_warm_up in ((1000, True), (options.events, False), (10 * options.events, False)):
        frame = feeds.generate(events, options.shape, options.seed)
        lines, table = feeds.json_lines(frame), feeds.native(frame)
        dicts = msgspec.json.Decoder().decode_lines(lines)
        inputs = {
            "JSON lines": [lines],
            "dicts": [dicts],
            "a polars table": [table],
            "an Arrow table": [table.to_arrow()],
        }
        inputs |= {"a pandas table": [table.to_pandas()], "one dict a call": dicts[: events // 50]}
        for name, calls in inputs.items():
            scorer = Scorer()
            seconds = timed(lambda: add_each(scorer, calls))[0]  # noqa: B023
            if not is_warm_up:
                figure(
                    f"add, {name}, {scorer.accounting.accepted:,} events",
                    scorer.accounting.accepted / seconds,
                    "a second",
                )


if __name__ == "__main__":
    main()
