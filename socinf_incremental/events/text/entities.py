"""Links, hashtags, @names and words, found in text.

Each pattern can start only at the start of a run and never gives characters back, so it takes linear time.
"""

import re
from functools import cache
from typing import Any

# Scripts written without spaces: any of their letters can end a word.
_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\w--{_UNSPACED}]"
_IN_LINK = r"""[^\s<>"“”«»…\u3000-\u303f\uff01-\uff1f\p{Extended_Pictographic}]"""

_LINK = rf"(?<![A-Za-z0-9])((?:[Hh][Tt][Tt][Pp][Ss]?://|www\.){_IN_LINK}++…?)"
_BARE_LINK = rf"(?<![\w.@#-])(?:[A-Za-z0-9-]++\.)++[A-Za-z]{{2,}}+/{_IN_LINK}*+"
_ANY_LINK = f"{_LINK}|{_BARE_LINK}"
# Only then can a link hold a hashtag or mention, and testing for it is far cheaper than finding the links.
_MARK_IN_WORD = re.compile(r"[#＃@＠](?<=\S.)")
_HASHTAG = rf"[#＃](?<![{_LETTER}&].)(?!x[\dA-Fa-f]++;)(?=[\d_]*+\p{{L}})(\w++(?:[·・་־״]\w++)*+)"
# After the name, Mastodon's @server or the rest of a Bluesky domain, which is always in lower case.
_MENTION = (
    rf"[@＠](?<![{_LETTER}@].)"
    rf"({_LETTER}++(?:(?:[.-]\w++)*+@\w++(?:[.-]\w++)++|(?:(?:-[a-z0-9]++)*+\.[a-z0-9]++\b)++)?+"
    rf"|(?<!\w.){_UNSPACED}++)"
)
_TOKEN = rf"{_LETTER}++|\S"
_PILED_MARKS = r"(?<=[\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]++"


@cache
def _compiled(pattern: str) -> Any:
    import regex  # `re` has no scripts, and its \w leaves out the marks of Devanagari and Thai

    return regex.compile(pattern, regex.VERSION1)


def links(text: str) -> list[str]:
    """Those that start with a scheme or www., and were not cut short."""
    if "://" not in text and "www." not in text:
        return []
    return [_without_punctuation(link) for link in _compiled(_LINK).findall(text) if link[-1] != "…"]


def _without_punctuation(link: str) -> str:
    """Drops the end of the sentence, but keeps the bracket of /wiki/Python_(genus)."""
    bare = link.rstrip(".,;:!?'’*)]}")
    unclosed = bare.count("(") > bare.count(")")
    return bare + ")" if unclosed and ")" in link[len(bare) :] else bare


def without_links(text: str) -> str:
    return _compiled(_ANY_LINK).sub(" ", text) if "/" in text or "www." in text else text


def hashtags(text: str) -> list[str]:
    return _outside_links(_HASHTAG, text) if "#" in text or "＃" in text else []


def mentions(text: str) -> list[str]:
    return _outside_links(_MENTION, text) if "@" in text or "＠" in text else []


def _outside_links(pattern: str, text: str) -> list[str]:
    if ("/" in text or "www." in text) and _MARK_IN_WORD.search(text):
        text = without_links(text)
    return _compiled(pattern).findall(text)


def without_piled_marks(text: str) -> str:
    """Unicode normalisation is quadratic in a run of accents, and no language has 30 on one letter."""
    return text if len(text) < 1000 or text.isascii() else _compiled(_PILED_MARKS).sub("", text)


def tokens(prose: str) -> list[str]:
    """Whole words; and singly, punctuation and the letters of scripts without spaces."""
    return _compiled(_TOKEN).findall(prose)
