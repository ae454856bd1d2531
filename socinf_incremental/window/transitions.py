"""Entering, expiry, deletion and erasure, as changes to the tables."""

import numpy as np

from ..columns.cells import NONE, prefetch_home
from ..columns.compiled import inlined, kernel
from ..columns.table import find, find_or_insert, is_empty, release, remove
from ..columns.texts import erase
from ..events.event import DELETE, FOLLOW, FORGET, UNFOLLOW
from . import extras, profiles
from .affected import AHEAD
from .families import elect_parent, leave_family
from .follows import contend, withdraw
from .tables import (
    DISAGREES,
    FREE,
    LIVE,
    NO_LINK,
    SPENT,
    WAITING,
    Names,
    Tables,
    expiry,
    is_post,
    link_of,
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
        tables.families.records[link_of(tables, event).family].deletes -= 1
    event.state = SPENT
    if is_post(event.kind) and was_live:
        elect_parent(tables, event.key)
    _unuse(tables, event.user, departed)
    if event.link != NO_LINK:
        _unuse(tables, link_of(tables, event).target, departed)
        leave_family(tables, event.link)
        release(tables.links, event.link)
    event.user, event.link = NONE, NO_LINK
    while event.extras != NONE:
        which, value = extras.pop(tables, event)
        if which == extras.NOTICE:
            profiles.drop_notice(tables, value)
        elif which == extras.TOPIC:
            tables.topics.table.records[value].uses -= 1
            if tables.topics.table.records[value].uses == 0:
                _remove_name(tables.topics, value)


@kernel
def record_erasures(tables: Tables, users: np.ndarray, until: np.ndarray) -> None:
    """Note that these users are erased. `until` becomes the latest time that each is erased up to."""
    for _ in range(2):  # twice, as a user may be listed again with a later time
        for at in range(len(users)):
            slot, is_new = find_or_insert(tables.erased, users[at])
            erased = tables.erased.records[slot]
            erased.until = until[at] = until[at] if is_new else max(erased.until, until[at])
    for at in range(len(users)):
        profiles.forget(tables, users[at], until[at])


@inlined
def _erase(tables: Tables, slot: int, departed: np.ndarray) -> None:
    event = tables.events.records[slot]
    author = find(tables.erased, tables.users.table.records[event.user].key)
    if is_post(event.kind) and (author == NONE or tables.erased.records[author].until < event.time):
        profiles.blank_target(tables, event)
        _unuse(tables, link_of(tables, event).target, departed)
        link_of(tables, event).target = NONE
    else:
        _spend(tables, slot, departed)


@inlined
def _delete(tables: Tables, slot: int, departed: np.ndarray) -> None:
    event = tables.events.records[slot]
    if is_post(event.kind):
        _spend(tables, slot, departed)
    elif event.user != NONE:
        link_of(tables, event).answer = DISAGREES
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
        tables.families.records[link_of(tables, event).family].deletes += 1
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
        profiles.apply_notices(tables, events[slot])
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
