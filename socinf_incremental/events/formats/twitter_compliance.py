"""X API v2's notices that a post or an account is gone."""

import time

import msgspec
from msgspec import Raw

from ..event import Event, Id
from .format import Part


class Subject(Part):
    id: Id


class Change(Part):
    event_at: str
    tweet: Subject | None = None
    post: Subject | None = None
    user: Subject | None = None


class StreamNotice(Part):
    delete: Change | None = None
    user_delete: Change | None = None


class BatchResult(Part):
    id: Id
    action: str
    created_at: str | None = None  # of the post or account
    redacted_at: str | None = None
    reason: str | None = None


def read_stream_notice(data: Raw | bytes) -> Event | None:
    notice = msgspec.json.decode(data, type=StreamNotice)
    if notice.delete and (post := notice.delete.tweet or notice.delete.post):
        return Event("delete", notice.delete.event_at, target_id=post.id)
    if notice.user_delete and notice.user_delete.user:
        return Event("forget", notice.user_delete.event_at, notice.user_delete.user.id)
    return None


def read_batch_result(record: bytes) -> Event | None:
    result = msgspec.json.decode(record, type=BatchResult)
    if result.action != "delete" or result.reason == "scrub_geo":
        return None
    # A result does not say which kind of job it is from. Only an account's date is spelled this way.
    created = result.created_at or ""
    if created.endswith("+00:00") and "." not in created:
        return Event("forget", result.redacted_at or int(time.time()), result.id)
    return Event("delete", result.redacted_at or created or int(time.time()), target_id=result.id)
