"""Whether a reply disagrees with what it answers, from the reply alone."""

import re

_WORD = re.compile(r"[a-z']+")
_CUES = {
    **dict.fromkeys("no not never wrong false fake lie lies disagree nonsense but don't isn't".split(), -1.0),
    **dict.fromkeys("yes agree agreed exactly thanks".split(), 1.5),
}


def agreement(text: str) -> float:
    return sum(_CUES.get(word, 0) for word in _WORD.findall(text[:1000].lower()))


def score(texts: list[str], answered: list[str | None]) -> list[float]:
    return [*map(agreement, texts)]
