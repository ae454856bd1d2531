"""Whether a reply disagrees with what it answers, from the reply alone: a linear model over cues."""

import re
import tomllib
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from ...columns.compiled import inlined, kernel
from .words import split_words

MAX_CHARACTERS = 600  # stance shows early; further on, cues of every kind pile up
EARLY_WORDS = 10
LATE_SHARE = 0.6  # of its weight, for a cue that first occurs after them
NEGATION_REACH = 2  # words

_NEGATIONS = "not never dont doesnt didnt isnt arent wasnt aint cant cannot wont wouldnt"
_KINDS = ("weight", "opening", "negated")
_PLAIN, _OPENING, _NEGATED = range(len(_KINDS))
# Someone else's words: RT @name: ..., “@name: ...”, and lines that start with >.
_QUOTED = re.compile(r"\b[rm]t @\w+.*|[“\"]@\w+:[^”\"]*|^(?:>|&gt;).*\n", re.MULTILINE)

# Phrases are kept in a hash table, with each of their beginnings too, so that a search can stop early.
_NO_GROUP = -1


def score(texts: list[str], answered: list[str | None]) -> list[float]:
    """Below 0 for each reply that disagrees."""
    if not texts:
        return []
    bias, keys, owners, negations, weights = _model()
    scores = np.full(len(texts), bias)
    counted_in = np.full(weights.shape, -1)  # each weight counts once in a reply
    _weigh(*split_words([*map(_own_words, texts)]), keys, owners, negations, weights, counted_in, scores)
    return scores.round(6).tolist()  # so that weights that cancel give exactly 0


def _own_words(text: str) -> str:
    text = text[:MAX_CHARACTERS].lower().replace("'", "").replace("’", "")
    if ("@" in text and ("t @" in text or "“@" in text or '"@' in text)) or ">" in text or "&gt;" in text:
        text = _QUOTED.sub(lambda quoted: " " if quoted[0][0] in ">&" else " rt ", text)
    return text.lstrip(". ")


@cache
def _model() -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    groups = tomllib.loads(Path(__file__).with_name("stance_cues.toml").read_text("utf-8"))
    bias = groups.pop("bias")
    weights = np.array([[group.get(kind, 0.0) for kind in _KINDS] for group in groups.values()])
    phrases = {
        " ".join(words): number
        for number, group in enumerate(groups.values())
        for phrase in group["phrases"].split(",")
        for words in product(*(choices.split("|") for choices in phrase.split()))
    }
    anchored = np.array([phrase[0] == "^" for phrase in phrases])
    words, bounds = split_words([*phrases])
    slots = 2 << len(words).bit_length()
    keys, owners = np.zeros(slots, np.uint64), np.full(slots, _NO_GROUP, np.int8)
    _index(words, bounds[:-1] + ~anchored, bounds[1:] - 1, np.array([*phrases.values()]), keys, owners)
    return bias, keys, owners, split_words([_NEGATIONS])[0][1:-1], weights


@inlined
def _extend(keys: np.ndarray, key: np.uint64, word: np.uint64) -> tuple[np.uint64, np.int64]:
    """The key of a phrase one word longer, and the slot that holds it or is free for it."""
    key = ((key >> np.uint64(7)) ^ word) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(key >> np.uint64(32)) & (len(keys) - 1)
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return key, slot


@kernel
def _index(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    groups: np.ndarray,
    keys: np.ndarray,
    owners: np.ndarray,
) -> None:
    for phrase in range(len(groups)):
        key, slot = np.uint64(0), np.int64(0)
        for at in range(starts[phrase], ends[phrase]):
            key, slot = _extend(keys, key, words[at])
            keys[slot] = key
        owners[slot] = groups[phrase]


@kernel
def _weigh(
    words: np.ndarray,
    bounds: np.ndarray,
    keys: np.ndarray,
    owners: np.ndarray,
    negations: np.ndarray,
    weights: np.ndarray,
    counted_in: np.ndarray,
    scores: np.ndarray,
) -> None:
    for reply in range(len(scores)):
        first, last = bounds[reply], bounds[reply + 1]
        start = first
        while start < last:
            key, group, end = np.uint64(0), _NO_GROUP, start + 1
            for at in range(start, last):
                key, slot = _extend(keys, key, words[at])
                if keys[slot] == 0:
                    break
                if owners[slot] != _NO_GROUP:
                    group, end = owners[slot], at + 1
            if group != _NO_GROUP:
                if start - first <= 1:
                    scores[reply] += weights[group, _OPENING]
                kind = _PLAIN
                if weights[group, _NEGATED] != 0:
                    for at in range(max(start - NEGATION_REACH, first), start):
                        if words[at] in negations:
                            kind = _NEGATED
                if counted_in[group, kind] != reply:
                    counted_in[group, kind] = reply
                    scores[reply] += weights[group, kind] * (
                        1 if start - first <= EARLY_WORDS else LATE_SHARE
                    )
            start = end
