"""Fills in what an event leaves to its text."""

from ...keys import normal_topic
from ...settings import Settings
from ..event import MAX_LABEL_BYTES, Event, Id
from .caching import Memo
from .entities import hashtags, links, mentions
from .phrases import Phrases
from .signs import sign_rule
from .track import Track
from .urls import normal_url


class TextAnalyser:
    """The result depends on the event and the settings alone, never on other events."""

    def __init__(self, settings: Settings) -> None:
        self._normal_topic = Memo(_bounded_topic).__getitem__
        self._normal_url = Memo(normal_url).__getitem__
        # One post is answered many times.
        self._answered_hashtags, self._answered_links = Memo(hashtags), Memo(links)
        self._keywords = Phrases(
            (topic, phrase) for topic, phrases in settings.keywords.items() for phrase in phrases
        )
        self._has_keywords = bool(settings.keywords)
        self._track = Track(settings.track) if settings.track else None
        self._add_signs = sign_rule(settings.casino)

    def annotate(self, events: list[Event]) -> list[bool] | None:
        """Changes the events in place. With `track` set, returns whether each is a post that matches it."""
        normal_topic, normal_url = self._normal_topic, self._normal_url
        worded = []
        for event in events:
            if event.text or event.target_text:
                worded.append(event)
                if event.topics is None or event.urls is None or event.mentions is None:
                    self._fill_lists(event)
                if self._has_keywords:
                    self._add_keywords(event)
            if event.topics:
                event.topics = [*map(normal_topic, event.topics)]
            if event.urls:
                event.urls = [*map(normal_url, event.urls)]
        if worded:
            self._add_signs(worded)
        return None if self._track is None else [*map(self._track.matches, events)]

    def _fill_lists(self, event: Event) -> None:
        text = event.text or ""
        answered = event.target_text if event.type != "tweet" else None
        if event.topics is None:
            event.topics = [*hashtags(text)]
            if answered:
                event.topics += self._answered_hashtags[answered]
        if event.urls is None:
            event.urls = links(text)
            if answered and event.type == "retweet":
                event.urls += self._answered_links[answered]
        if event.mentions is None:
            event.mentions = _others_once(mentions(text), event)

    def _add_keywords(self, event: Event) -> None:
        found = self._keywords.labels_in(event.text)
        if event.type != "tweet":
            found += self._keywords.labels_in(event.target_text)
        if found:
            event.topics = [*(event.topics or ()), *found]


def _bounded_topic(topic: str) -> str:
    """One too long to be kept, however it is composed, is not worth the cost of normalising."""
    return normal_topic(topic) if len(topic) <= 4 * MAX_LABEL_BYTES else ""


def _others_once(handles: list[str], author: Event) -> list[Id]:
    """Handles are the same in any case."""
    if not handles:
        return []
    spellings = {handle.casefold(): handle for handle in reversed(handles)}
    for own in (author.user, author.name):
        if own is not None:
            spellings.pop(str(own).casefold(), None)
    return [*reversed(spellings.values())]
