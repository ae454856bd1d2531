"""Which events a tick affects. Each kernel returns its full count, even if `out` is too short for it."""

import numpy as np

from ..columns.cells import NONE, prefetch_home
from ..columns.compiled import inlined, kernel
from ..columns.table import find, find_next, slots_used
from ..events.event import DELETE, FOLLOW, UNFOLLOW
from ..times import FOREVER
from .families import find_family
from .follows import pair_key
from .tables import (
    BLOCK_BITS,
    BY_OTHER_CLOCK,
    BY_POST_CLOCK,
    FREE,
    LIVE,
    WAITING,
    Tables,
    expiry,
    is_post,
    link_of,
    schedule,
)

AHEAD = 16


@inlined
def _append(out: np.ndarray, count: int, slot: int) -> int:
    if count < len(out):
        out[count] = slot
    return count + 1


@kernel
def find_due(
    tables: Tables, span: int, now: int, others_now: int, block: int, out: np.ndarray
) -> tuple[int, int]:
    """Events that enter or expire, from `block` on until `out` is full: their count, and the next block."""
    count, end = 0, slots_used(tables.events)
    while block << BLOCK_BITS < end and count + (1 << BLOCK_BITS) <= len(out):
        due = tables.due[block]
        if due[BY_POST_CLOCK] <= now or due[BY_OTHER_CLOCK] <= others_now:
            due[BY_POST_CLOCK] = due[BY_OTHER_CLOCK] = 2 * FOREVER
            for slot in range(block << BLOCK_BITS, min(end, (block + 1) << BLOCK_BITS)):
                event = tables.events.records[slot]
                if event.state == FREE:
                    continue
                enters = event.state == WAITING and event.time <= (now if is_post(event.kind) else others_now)
                if enters or expiry(event, span) <= now:
                    count = _append(out, count, slot)
                else:
                    schedule(tables, slot, span)
        block += 1
    return count, block


@kernel
def find_deleted(tables: Tables, due: np.ndarray, out: np.ndarray) -> int:
    """The posts and follows that the deletes among `due` name."""
    count, events = 0, tables.events.records
    for delete in due:
        if events[delete].kind == DELETE and events[delete].state == WAITING:
            key = tables.families.records[link_of(tables, events[delete]).family].key
            slot, at = find_next(tables.events, key, NONE)
            while slot != NONE:
                if events[slot].kind <= FOLLOW:
                    count = _append(out, count, slot)
                slot, at = find_next(tables.events, key, at)
    return count


@kernel
def find_erased(tables: Tables, until: np.ndarray, users: np.ndarray, out: np.ndarray) -> int:
    """The events by or at a user, up to `until[users[user] - 1]` for those where `users` is not 0."""
    count = 0
    for slot in range(slots_used(tables.events)):
        event = tables.events.records[slot]
        for user in (event.user, link_of(tables, event).target):
            if user != NONE and users[user] != 0 and event.time <= until[users[user] - 1]:
                count = _append(out, count, slot)
    return count


@kernel
def find_dependents(tables: Tables, subjects: np.ndarray, out: np.ndarray) -> int:
    """What may change with `subjects`: a post's children, and the follow that stands for a pair."""
    count, events = 0, tables.events.records
    for at in range(len(subjects)):
        prefetch_home(tables.families.cells, events[subjects[min(at + AHEAD, len(subjects) - 1)]].key)
        event = events[subjects[at]]
        if event.user == NONE:
            continue
        if is_post(event.kind):
            family = find_family(tables, event.key)
            child = first = NONE if family == NONE else tables.families.records[family].first
            while child != NONE:
                link = tables.links.records[child]
                if events[link.key].state == LIVE and is_post(events[link.key].kind):
                    count = _append(out, count, link.key)
                child = NONE if link.next == first else link.next
        elif event.kind <= UNFOLLOW:
            pair = find(tables.standing, pair_key(tables, event))
            if pair != NONE:
                count = _append(out, count, tables.standing.records[pair].event)
    return count
