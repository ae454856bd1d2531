"""Five-level sentiment, from the VADER lexicon (Hutto and Gilbert, 2014)."""

from functools import cache
from typing import Any

NEUTRAL_BELOW = 0.05  # VADER's own threshold for its compound score
STRONG_FROM = 0.5
MAX_WORDS = 200  # VADER's time is quadratic in the number of words
MAX_CHARACTERS = 4000


@cache
def _vader() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()


@cache
def _emoji_names() -> dict[int, str]:
    return {ord(emoji): f" {name}" for emoji, name in _vader().emojis.items() if len(emoji) == 1}


def level(text: str) -> int:
    """From -2 to 2."""
    # Emoji are spelled out before the cut, or VADER would turn a short text into thousands of words.
    words = text[:MAX_CHARACTERS].translate(_emoji_names()).split()[:MAX_WORDS]
    compound = _vader().polarity_scores(" ".join(words))["compound"]
    strength = (abs(compound) >= NEUTRAL_BELOW) + (abs(compound) >= STRONG_FROM)
    return -strength if compound < 0 else strength


def score(texts: list[str], answered: list[str | None]) -> list[int]:
    return [*map(level, texts)]
