"""Whether a post itself matches the setting `track`. The window adds answers and follows."""

import re
from collections.abc import Iterable

from ...errors import SettingsError
from ...keys import normal_topic
from ..event import FOLLOW, KINDS, Event
from .entities import mentions
from .phrases import Phrases

_POSTS = KINDS[:FOLLOW]
_LANGUAGE = re.compile(r"lang:([a-z]{2,3}(?:-[a-z0-9]+)*)")


class Track:
    """A post matches if it has any of the phrases, hashtags or accounts, and is in any of the languages."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._languages: set[str] = set()
        self._accounts: set[str] = set()
        self._topics: set[str] = set()
        phrases = []
        for term in terms:
            normal = normal_topic(term)
            if language := _LANGUAGE.fullmatch(normal):
                self._languages.add(language[1])
            elif normal in ("", "@") or normal.startswith("lang:"):
                raise SettingsError(f"can't track {term!r}. Give a phrase, #hashtag, @account or lang:en.")
            elif normal.startswith(("@", "did:")):
                self._accounts.add(normal.removeprefix("@"))
            else:
                self._topics.add(normal)
                if term[0] not in "#＃":
                    phrases.append((term, term))
        self._phrases = Phrases(phrases)

    def matches(self, event: Event) -> bool:
        """For an event whose topics are filled in and normalised."""
        if event.type not in _POSTS or (self._languages and not self._in_language(event.lang)):
            return False
        if not self._topics and not self._accounts:
            return True
        return bool(
            (event.topics and not self._topics.isdisjoint(event.topics))
            or self._phrases.labels_in(event.text)
            or self._phrases.labels_in(event.target_text)
            or (self._accounts and self._involves_account(event))
        )

    def _in_language(self, tag: str | None) -> bool:
        tag = (tag or "").lower()
        return tag in self._languages or tag.partition("-")[0] in self._languages

    def _involves_account(self, event: Event) -> bool:
        involved = [event.user, event.name, event.target_user, event.target_name, *(event.mentions or ())]
        if event.text:  # a feed lists mentions by id, so the handle is only in the text
            involved += mentions(event.text)
        return not self._accounts.isdisjoint([str(each).casefold() for each in involved if each is not None])
