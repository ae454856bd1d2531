"""Finding phrases as whole words, in any case."""

from collections import defaultdict
from collections.abc import Iterable

from ...keys import normal_topic
from .entities import tokens, without_links, without_piled_marks

_FEW = 32  # up to this many, substring tests rule out a text faster than splitting it into words


def _folded(text: str) -> str:
    return normal_topic(without_piled_marks(text)).replace("’", "'").replace("&amp;", "&")


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "


class Phrases:
    """Labelled phrases, indexed by their longest word so that thousands cost little more than one."""

    def __init__(self, labelled: Iterable[tuple[str, str]]) -> None:
        self._by_word: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for label, phrase in labelled:
            if words := tokens(_folded(phrase)):
                self._by_word[max(words, key=len)].append((label, _spaced(words)))

    def labels_in(self, text: str | None) -> list[str]:
        if not text or not self._by_word:
            return []
        text = _folded(text)
        if len(self._by_word) <= _FEW and not any(map(text.__contains__, self._by_word)):
            return []
        words = tokens(without_links(text))
        spaced = _spaced(words)
        present = sorted(self._by_word.keys() & words)
        return [label for word in present for label, phrase in self._by_word[word] if phrase in spaced]
