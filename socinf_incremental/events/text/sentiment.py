"""Five-level sentiment, from the VADER lexicon (Hutto and Gilbert, 2014)."""

from functools import cache
from typing import Any

NEUTRAL_BELOW = 0.05  # VADER's own threshold for its compound score
STRONG_FROM = 0.5
MAX_CHARACTERS = 1000  # VADER's time is quadratic in the number of words


@cache
def _vader() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()


def level(text: str) -> int:
    """From -2 to 2."""
    compound = _vader().polarity_scores(text[:MAX_CHARACTERS])["compound"]
    strength = (abs(compound) >= NEUTRAL_BELOW) + (abs(compound) >= STRONG_FROM)
    return -strength if compound < 0 else strength


def score(texts: list[str], answered: list[str | None]) -> list[int]:
    return [*map(level, texts)]
