"""socinf's own format: an Event as a JSON object."""

import re
import unicodedata
from collections.abc import Set
from typing import get_type_hints

import msgspec

from ..event import KINDS, Event
from ..parsed import Outcome

_DECODER = msgspec.json.Decoder(Event)
decode, decode_lines = _DECODER.decode, _DECODER.decode_lines

# What pandas makes of an integer in a column with a gap. Up to 15 digits, none is lost.
_WHOLE_FLOAT = re.compile(rb"-?\d{1,15}(?=\.0+\Z)")
# No default ranking needs these, and a sender may mean something else by them.
_EXTRAS = {
    name: get_type_hints(Event, include_extras=True)[name]
    for name in ("lang", "followers", "target_followers")
}

# What other tools call each type. Tables may use these. "mention" is a tweet that mentions the target.
_TYPE_SYNONYMS = {
    **{kind: kind for kind in KINDS},
    **dict.fromkeys(("post", "status", "toot", "original"), "tweet"),
    **dict.fromkeys(("rt", "retweeted", "repost", "reblog", "boost", "share", "quote", "quoted"), "retweet"),
    **dict.fromkeys(("re", "reply", "replied to", "replied_to", "replies to"), "comment"),
    **dict.fromkeys(("mt", "mention", "mentions"), "mention"),
    "follows": "follow",
}


def type_meant(word: str) -> str | None:
    return _TYPE_SYNONYMS.get(unicodedata.normalize("NFKC", word).lower().strip().rstrip("."))


def claims(keys: Set[str]) -> bool:
    return "type" in keys and "time" in keys


def resembles(keys: Set[str]) -> bool:
    """Whether a record of no known format was meant as an event, rather than being some feed's notice."""
    return not keys or not keys.isdisjoint(("type", "user", "time", "target_user", "target_id"))


def read(fields: dict[str, msgspec.Raw], default_type: str | None) -> Outcome:
    """The careful way, for a record that `decode` refused. Raises ValueError."""
    kind = msgspec.json.decode(fields.get("type", b"null"))
    if kind is None and default_type:
        fields["type"] = msgspec.Raw(msgspec.json.encode(default_type))
    elif isinstance(kind, str) and kind.strip() and kind not in KINDS:
        meant = type_meant(kind)
        # A like is nothing to score, but to pass over "Reply" in silence would lose data.
        return f"the type {kind!r} should be {meant!r}" if meant in KINDS else None
    for name, value in fields.items():
        if whole := _WHOLE_FLOAT.match(bytes(value)):
            fields[name] = msgspec.Raw(whole[0])
    for name in _EXTRAS.keys() & fields.keys():
        try:
            msgspec.json.decode(fields[name], type=_EXTRAS[name])
        except msgspec.ValidationError:
            del fields[name]
    return decode(msgspec.json.encode(fields))
