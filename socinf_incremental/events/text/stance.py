"""Whether a reply disagrees with what it answers, from the reply alone: a linear model over cues."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

MAX_CHARACTERS = 600  # stance shows early; further on, cues of every kind pile up
EARLY_WORDS = 10
LATE_SHARE = 0.6  # of its weight, for a cue that first occurs after them
NEGATION_REACH = 2  # words

_START = "^"
_NEGATIONS = frozenset(
    [
        "not",
        "never",
        "dont",
        "doesnt",
        "didnt",
        "isnt",
        "arent",
        "wasnt",
        "aint",
        "cant",
        "cannot",
        "wont",
        "wouldnt",
    ]
)
# Someone else's words: RT @name: ..., “@name: ...”, and lines that start with >.
_QUOTED = re.compile(r"\b[rm]t @\w+.*|[“\"]@\w+:[^”\"]*|^(?:>|&gt;).*\n", re.MULTILINE)
_TOKEN = re.compile(r"@\w[\w.@-]*|://\S+|([\w#]+|[.?!\u2600-\u27bf\U0001f300-\U0001faff])")

# A tree of words. Under None, a node has the names of the features of the phrase that ends there.
Node = dict[str | None, Any]


@cache
def _model() -> tuple[Node, dict[str, float]]:
    groups = tomllib.loads(Path(__file__).with_name("stance_cues.toml").read_text("utf-8"))
    weights = {"bias": groups.pop("bias")}
    tree: Node = {}
    for name, group in groups.items():
        names = tuple(
            f"{name}.{kind}" if kind in group else None for kind in ("weight", "opening", "negated")
        )
        for words in _expanded(group.pop("phrases")):
            node = tree
            for word in words:
                node = node.setdefault(word, {})
            node[None] = names
        weights |= {f"{name}.{kind}": weight for kind, weight in group.items()}
    return tree, weights


def _expanded(phrases: str) -> Iterator[tuple[str, ...]]:
    for phrase in phrases.split(","):
        yield from product(*(choices.split("|") for choices in phrase.split()))


def _own_words(text: str) -> list[str]:
    """Between a start mark and an end that no phrase runs past."""
    text = text[:MAX_CHARACTERS].lower().replace("'", "").replace("’", "")
    if "t @" in text or "“@" in text or '"@' in text or ">" in text or "&gt;" in text:
        text = _QUOTED.sub(lambda quoted: " " if quoted[0][0] in ">&" else " rt ", text)
    return [_START, *filter(None, _TOKEN.findall(text.lstrip(". "))), ".", ""]


def features(text: str) -> dict[str, float]:
    """The names of the weights that apply to a reply, and how fully."""
    tree = _model()[0]
    words = _own_words(text)
    found = {"bias": 1.0}
    end = 0
    for start, word in enumerate(words):
        if word not in tree or start < end:
            continue
        node, names, after = tree[word], None, start + 1
        while node is not None:
            if None in node:
                names, end = node[None], after
            node = node.get(words[after])
            after += 1
        if names is None:
            continue
        name, opening, negated = names
        if opening and start <= 1:
            found[opening] = 1.0
        if negated and not _NEGATIONS.isdisjoint(words[max(start - NEGATION_REACH, 0) : start]):
            name = negated
        if name not in found:
            found[name] = 1.0 if start <= EARLY_WORDS else LATE_SHARE
    return found


def agreement(text: str) -> float:
    """Below 0 if the reply disagrees."""
    weights = _model()[1]
    return round(sum([weights[name] * share for name, share in features(text).items()]), 6)


def score(texts: list[str], answered: list[str | None]) -> list[float]:
    return [*map(agreement, texts)]
