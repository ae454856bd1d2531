"""How well the sign rules and sentiment levels match public labels. Give any of the three data sets."""

import argparse
import csv
import gzip
import hashlib
import html
import json
import lzma
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.harness import figure
from socinf_incremental.events.event import Event
from socinf_incremental.events.text import TextAnalyser
from socinf_incremental.settings import Settings

DISAGREE, NEUTRAL, AGREE = -1, 0, 1


class Pair(NamedTuple):
    thread: str
    answered: str | None
    reply: str
    label: int

    @property
    def held_out(self) -> bool:
        """Half of the threads, fixed before the stance model was written. It is tuned on the others only."""
        return hashlib.sha256(self.thread.encode()).digest()[0] % 2 == 1


def reddit_pairs(path: Path) -> list[Pair]:
    """The set names no threads, so pairs that share a text, on either side, are joined into one."""
    with gzip.open(path, "rt", encoding="cp1252", newline="") as file:
        rows = [(row["quote_text"], row["response_text"], row["relation"]) for row in csv.DictReader(file)]
    threads: dict[str, set[str]] = {}
    for answered, reply, _ in rows:
        joined = threads.get(answered, {answered}) | threads.get(reply, {reply})
        threads |= dict.fromkeys(joined, joined)
    return [Pair(min(threads[reply]), answered, reply, int(label) - 1) for answered, reply, label in rows]


def pheme_pairs(folder: Path) -> list[Pair]:
    labels = {"agreed": AGREE, "disagreed": DISAGREE, "comment": NEUTRAL}
    with lzma.open(folder / "tweets.jsonl.xz") as file:
        texts = {tweet["id_str"]: html.unescape(tweet["text"]) for tweet in map(json.loads, file)}
    with gzip.open(folder / "stance-annotations.jsonl.gz") as file:
        notes = [json.loads(line) for line in file]
    return [
        Pair(note["threadid"], texts.get(note["threadid"]), texts[note["tweetid"]], labels[response])
        for note in notes
        if (response := note.get("responsetype-vs-source")) in labels and note["tweetid"] in texts
    ]


def called_negative(pairs: Sequence[Pair], settings: Settings) -> list[bool]:
    events = [Event("comment", 0, text=pair.reply, target_text=pair.answered) for pair in pairs]
    TextAnalyser(settings).annotate(events)
    if settings.casino.signs == "stance":
        return [event.sign == -1 for event in events]
    gaps = [abs((event.sentiment or 0) - (event.target_sentiment or 0)) for event in events]
    return [gap >= settings.casino.epsilon for gap in gaps]


def report_signs(what: str, pairs: Sequence[Pair], settings: Settings) -> None:
    calls: dict[int, list[bool]] = {DISAGREE: [], NEUTRAL: [], AGREE: []}
    for pair, negative in zip(pairs, called_negative(pairs, settings), strict=True):
        calls[pair.label].append(negative)
    balanced = (fmean(calls[DISAGREE]) + 1 - fmean(calls[AGREE])) / 2
    figure(f"{what}: balanced accuracy", round(balanced, 3), "")
    for name, label in (("disagreeing", DISAGREE), ("agreeing", AGREE), ("neutral", NEUTRAL)):
        figure(f"{what}: of {len(calls[label])} {name}, called negative", 100 * fmean(calls[label]), "%")


def report_sentiment(folder: Path, settings: Settings) -> None:
    with gzip.open(folder / "test_text.txt.gz") as texts, gzip.open(folder / "test_labels.txt.gz") as labels:
        events = [Event("tweet", 0, text=line.decode().strip()) for line in texts]
        truths = [int(line) - 1 for line in labels]
    TextAnalyser(settings).annotate(events)
    hits: dict[int, list[bool]] = {-1: [], 0: [], 1: []}
    for event, truth in zip(events, truths, strict=True):
        hits[truth].append(max(-1, min(event.sentiment or 0, 1)) == truth)
    figure(f"TweetEval, {len(events)} tweets: macro recall", round(fmean(map(fmean, hits.values())), 3), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reddit", type=Path, help="SubReddit-MaskMandate.csv.gz")
    parser.add_argument(
        "--pheme", type=Path, help="folder of tweets.jsonl.xz and stance-annotations.jsonl.gz"
    )
    parser.add_argument("--tweeteval", type=Path, help="folder of test_text.txt.gz and test_labels.txt.gz")
    parser.add_argument("--scorer", default="", help="module:function, to measure your own as a stance model")
    arguments = parser.parse_args()
    if not (arguments.reddit or arguments.pheme or arguments.tweeteval):
        parser.error("give --reddit, --pheme or --tweeteval")
    stance = Settings(casino={"scorer": arguments.scorer})
    similarity = Settings(casino={"signs": "similarity"})
    for name, path, read in (
        ("Reddit", arguments.reddit, reddit_pairs),
        ("PHEME", arguments.pheme, pheme_pairs),
    ):
        if path:
            pairs = read(path)
            held_out = [pair for pair in pairs if pair.held_out]
            report_signs(f"{name}, tuning half, stance", [p for p in pairs if not p.held_out], stance)
            report_signs(f"{name}, held out, stance", held_out, stance)
            report_signs(f"{name}, held out, similarity", held_out, similarity)
    if arguments.tweeteval:
        report_sentiment(arguments.tweeteval, similarity)


if __name__ == "__main__":
    main()
