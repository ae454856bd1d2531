"""Mastodon statuses, from the REST or the streaming API.

The ids in a status belong to the server that was asked, so they are replaced with ones that hold everywhere:
a user is `name@server`, and a post is `server/id` as its author's server has it.
"""

import html
import re
from collections.abc import Sequence, Set
from urllib.parse import urlsplit

import msgspec

from ..event import Event, Id
from ..parsed import Outcome
from .format import IGNORED, Format, Part, Record, decoder, follower_count, listed_topics

_ID_AT_HOME = re.compile(r"(?:objectId=|/statuses/)(\w+)")
_QUOTE_LINK = re.compile(r'<p class="quote-inline">.{0,2000}?</p>')
_BREAK = re.compile(r"<br\s*/?>|</p>")
_TAG = re.compile(r"<[^<>]*>")
_LINK = re.compile(r"""<a\s[^<>]*?href=["']([^"'<>]*)["'][^<>]*>(?!(?:<span[^<>]*>)?[#@])""")


class Account(Part):
    acct: str  # with no @server if it is on the server that was asked
    id: Id | None = None
    url: str | None = None
    followers_count: int | None = None

    def host(self) -> str:
        return urlsplit(self.url or "").hostname or self.acct.partition("@")[2]

    def address(self) -> str:
        return self.acct if "@" in self.acct or not self.host() else f"{self.acct}@{self.host()}"


class Tag(Part):
    name: str


class Quote(Part):
    quoted_status: "Status | None" = None


class Status(Record):
    """Or a streaming message, whose `payload` is a status as JSON text."""

    id: Id | None = None
    uri: str | None = None
    created_at: Id | None = None
    account: Account | None = None
    content: str | None = None
    spoiler_text: str | None = None
    language: str | None = None
    visibility: str | None = None
    tags: list[Tag] | None = None
    mentions: list[Account] | None = None
    in_reply_to_id: Id | None = None
    in_reply_to_account_id: Id | None = None
    reblog: "Status | None" = None
    quote: Quote | None = None
    event: str | None = None
    payload: object = None


_decode = decoder(Status)


def _claims(keys: Set[str]) -> bool:
    return ("account" in keys and ("content" in keys or "reblog" in keys)) or {"event", "payload"} <= keys


def _read(record: bytes) -> Sequence[Outcome]:
    status = _decode(record)
    if status.event and status.payload is not None:
        if status.event != "update":
            return IGNORED
        payload = status.payload
        status = _decode(payload) if isinstance(payload, str) else msgspec.convert(payload, Status)
    author = status.account
    if author is None or status.created_at is None or (status.content is None and status.reblog is None):
        raise ValueError("the status lacks its account, created_at or content")
    if status.visibility == "direct":  # a private message
        return IGNORED
    event = Event("tweet", status.created_at, author.address(), _post_id(status), urls=[], mentions=[])
    event.name, event.followers = author.address(), follower_count(author.followers_count)
    event.lang = (status.reblog or status).language
    tags: list[Id] = []
    target = status.reblog
    if target is None:
        event.text = _read_content(status, event, tags)
        if status.in_reply_to_id is not None:
            _add_parent(event, status, author)
        elif status.quote:
            target = status.quote.quoted_status
        event.mentions = [each.address() for each in status.mentions or ()]
    if target is not None:
        event.type, event.target_id = "retweet", _post_id(target)
        event.target_text = _read_content(target, event, tags)
        if target.account:
            event.target_user = event.target_name = target.account.address()
            event.target_followers = follower_count(target.account.followers_count)
    event.topics = listed_topics(tags, event.text, event.target_text)
    return (event,)


def _post_id(status: Status) -> Id | None:
    author = status.account or Account("")
    if at_home := _ID_AT_HOME.search(status.uri or ""):
        return f"{author.host()}/{at_home[1]}"
    if status.id is None or (status.uri and "@" in author.acct):
        return status.uri
    return f"{author.host()}/{status.id}"


def _add_parent(event: Event, status: Status, author: Account) -> None:
    event.type = "comment"
    people = [author, *(status.mentions or ())]
    wanted = str(status.in_reply_to_account_id)
    target = next((each for each in people if each.id is not None and str(each.id) == wanted), None)
    event.target_user = event.target_name = target.address() if target else None
    # This is the parent's id if the parent is on the server that was asked, and otherwise no post's.
    asked = next((each for each in people if "@" not in each.acct), target or author)
    event.target_id = f"{asked.host()}/{status.in_reply_to_id}"


def _read_content(status: Status, event: Event, tags: list[Id]) -> str | None:
    """Its plain text. Its links go to the event and its hashtags to `tags`."""
    content = _QUOTE_LINK.sub("", status.content or "") if status.quote else status.content or ""
    event.urls = [*(event.urls or ()), *map(html.unescape, _LINK.findall(content))]
    tags += [tag.name for tag in status.tags or ()]
    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", content)))
    return f"{text.strip()}\n{status.spoiler_text or ''}".strip() or None


FORMAT = Format("mastodon", _claims, _read)
