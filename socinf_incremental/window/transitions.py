"""Entering, expiry, deletion and erasure, as changes to the tables."""

import numpy as np

from ..columns.cells import NONE, prefetch_home
from ..columns.compiled import inlined, kernel
from ..columns.table import find, find_or_insert, is_empty, release, remove
from ..columns.texts import erase
from ..events.event import DELETE, FOLLOW, FORGET, UNFOLLOW
from ..times import ALWAYS
from .affected import AHEAD
from .families import elect_parent, leave_family
from .follows import contend, withdraw
from .tables import (
    DISAGREES,
    FREE,
    LIVE,
    SPENT,
    TOPIC_EXTRA,
    WAITING,
    Names,
    Tables,
    expiry,
    is_post,
    schedule,
)


@inlined
def _remove_name(names: Names, slot: int) -> None:
    record = names.table.records[slot]
    erase(names.texts, record.text)
    record.text = 0
    remove(names.table, slot)


@inlined
def _unuse(tables: Tables, user: int, departed: np.ndarray) -> None:
    """`departed` lists the users that no event refers to any more, behind their count."""
    if user != NONE:
        tables.users.table.records[user].uses -= 1
        if tables.users.table.records[user].uses == 0:
            departed[0] += 1
            departed[departed[0]] = user


@kernel
def _spend(tables: Tables, slot: int, departed: np.ndarray) -> None:
    """Let go of all but the event's id, kind and time."""
    event = tables.events.records[slot]
    was_live = event.state == LIVE
    if event.kind in (FOLLOW, UNFOLLOW):
        withdraw(tables, event)
    elif event.kind == DELETE and was_live:
        tables.families.records[event.family].deletes -= 1
    event.state = SPENT
    if is_post(event.kind) and was_live:
        elect_parent(tables, event.key)
    leave_family(tables, slot)
    _unuse(tables, event.user, departed)
    _unuse(tables, event.target, departed)
    event.user = event.target = NONE
    while event.extras != NONE:
        node, extra = event.extras, tables.extras.records[event.extras].key
        event.extras = tables.extras.records[node].next
        release(tables.extras, node)
        if extra & 1 == TOPIC_EXTRA:
            tables.topics.table.records[extra >> 1].uses -= 1
            if tables.topics.table.records[extra >> 1].uses == 0:
                _remove_name(tables.topics, extra >> 1)


@kernel
def record_erasures(tables: Tables, users: np.ndarray, until: np.ndarray) -> None:
    """Note that these users are erased. `until` becomes the latest time that each is erased up to."""
    for _ in range(2):  # twice, as a user may be listed again with a later time
        for at in range(len(users)):
            slot, is_new = find_or_insert(tables.erased, users[at])
            erased = tables.erased.records[slot]
            erased.until = until[at] = until[at] if is_new else max(erased.until, until[at])
    for at in range(len(users)):
        slot = find(tables.profiles.table, users[at])
        if slot != NONE:
            profile = tables.profiles.table.records[slot]
            if profile.named_at <= until[at]:
                erase(tables.profiles.texts, profile.text)
                profile.text, profile.named_at = 0, ALWAYS
            if profile.counted_at <= until[at]:
                profile.followers, profile.counted_at = -1, ALWAYS


@inlined
def _erase(tables: Tables, slot: int, departed: np.ndarray) -> None:
    event = tables.events.records[slot]
    author = find(tables.erased, tables.users.table.records[event.user].key)
    if is_post(event.kind) and (author == NONE or tables.erased.records[author].until < event.time):
        _unuse(tables, event.target, departed)
        event.target = NONE
    else:
        _spend(tables, slot, departed)


@inlined
def _delete(tables: Tables, slot: int, departed: np.ndarray) -> None:
    event = tables.events.records[slot]
    if is_post(event.kind):
        _spend(tables, slot, departed)
    elif event.user != NONE:
        event.answer = DISAGREES
        if event.state != WAITING:
            contend(tables, slot)


@inlined
def _enter(tables: Tables, slot: int, now: int, departed: np.ndarray) -> None:
    event = tables.events.records[slot]
    if is_post(event.kind):
        event.state = LIVE
        elect_parent(tables, event.key)
    elif event.kind == DELETE:
        # It waits for its post for a window from now, however early it is dated.
        event.state, event.time = LIVE, max(event.time, now)
        tables.families.records[event.family].deletes += 1
    elif event.kind == FORGET:
        _spend(tables, slot, departed)
    else:
        contend(tables, slot)


@kernel
def apply(
    tables: Tables,
    span: int,
    now: int,
    due: np.ndarray,
    deleted: np.ndarray,
    erased: np.ndarray,
    departed: np.ndarray,
) -> None:
    events = tables.events.records
    for slot in erased:
        _erase(tables, slot, departed)
    for slot in deleted:
        _delete(tables, slot, departed)
    for at in range(len(due)):
        prefetch_home(tables.families.cells, events[due[min(at + AHEAD, len(due) - 1)]].key)
        slot = due[at]
        if expiry(events[slot], span) <= now:
            _spend(tables, slot, departed)
            events[slot].state = FREE
            remove(tables.events, slot)
            continue
        if events[slot].state == WAITING:
            _enter(tables, slot, now, departed)
        schedule(tables, slot, span)


@kernel
def release_users(tables: Tables, users: np.ndarray) -> None:
    for user in users:
        if not is_empty(tables.profiles.table):
            profile = find(tables.profiles.table, tables.users.table.records[user].key)
            if profile != NONE:
                _remove_name(tables.profiles, profile)
        _remove_name(tables.users, user)
