"""The two rules that turn a post's words into what CASINO's signs are made from."""

from collections.abc import Callable, Sequence
from functools import partial

from ...settings import CasinoSettings
from ..event import Event
from . import sentiment, stance
from .plugin import TextScorer, load_scorer


def sign_rule(settings: CasinoSettings) -> Callable[[list[Event]], None]:
    plugin = load_scorer(settings.scorer) if settings.scorer else None
    if settings.signs == "stance":
        return partial(_add_stances, plugin or stance.score)
    return partial(_add_levels, plugin or sentiment.score)


def _add_stances(score: TextScorer, events: list[Event]) -> None:
    replies = [
        event
        for event in events
        if event.text
        and event.type in ("comment", "retweet")
        and event.sign is None
        and event.sentiment is None
    ]
    scores = score([event.text or "" for event in replies], [event.target_text for event in replies])
    for event, agreement in zip(replies, scores, strict=True):
        event.sign = -1 if agreement < 0 else 1


def _add_levels(score: TextScorer, events: list[Event]) -> None:
    # Any post may be a parent, so its own level is needed even where its sign is settled.
    speakers = [event for event in events if event.text and event.sentiment is None]
    answers = [event for event in events if _needs_target_level(event)]
    levels = _levels(score, [event.text for event in speakers] + [event.target_text for event in answers])
    for event in speakers:
        event.sentiment = levels[event.text]
    for event in answers:
        event.target_sentiment = levels[event.target_text]


def _needs_target_level(event: Event) -> bool:
    if not event.target_text or event.target_sentiment is not None or event.sign is not None:
        return False
    return event.type == "comment" or bool(event.text) or event.sentiment is not None


def _levels(score: TextScorer, texts: Sequence[str | None]) -> dict[str | None, int]:
    distinct = [text for text in dict.fromkeys(texts) if text]
    scores = score(distinct, [None] * len(distinct))
    return {text: round(min(max(level, -2), 2)) for text, level in zip(distinct, scores, strict=True)}
