"""What the graphs are told: live events, resolved against their parents, with a weight of +1 or -1."""

from typing import NamedTuple

import numpy as np

from ..columns.cells import NONE
from ..columns.compiled import inlined, kernel, prefetch
from ..events.batch import NO_LEVEL
from ..events.event import FOLLOW, RETWEET, TWEET
from . import extras
from .tables import AGREES, DISAGREES, LIVE, URL_EXTRA, Rules, Tables, is_post, link_of

CHANGE = np.dtype(
    [
        ("item", "i8"),  # a post's id; for a retweet, the id of what it passes on
        ("user", "i4"),
        ("target", "i4"),  # NONE where the event makes no edge
        ("mentions", "i4"),
        ("event", "i4"),  # its slot in the window
        ("kind", "i1"),
        ("weight", "i1"),
        ("sign", "i1"),
        ("has_target_id", "?"),
        ("adds_user_item", "?"),  # a retweet's item, unless a live tweet of that user is the same item
        ("adds_target_item", "?"),
    ],
    align=True,
)


# Of a parent's topics, and of its URLs. Otherwise one post could multiply the cost of all its answers.
MAX_INHERITED = 256
_ALL = 2**62


class Changes(NamedTuple):
    rows: np.ndarray
    topics: np.ndarray  # (row, topic slot), for rows that make an edge
    urls: np.ndarray  # (row, URL hash | URL_EXTRA); may repeat


def describe(
    tables: Tables, rules: Rules, slots: np.ndarray, weight: int, before: Changes | None = None
) -> Changes:
    """The live ones among these events, behind the changes in `before`."""
    filled = (0, 0, 0) if before is None else (len(before.rows), len(before.topics), len(before.urls))
    needed = (filled[0] + len(slots), filled[1] + 2 * len(slots), filled[2] + 2 * len(slots))
    while True:
        room = Changes(np.empty(needed[0], CHANGE), *(np.empty((size, 2), np.int64) for size in needed[1:]))
        for array, earlier in zip(room, before or (), strict=False):
            array[: len(earlier)].view(np.uint8)[:] = earlier.view(np.uint8)
        needed = _describe(tables, rules, slots, weight, room, filled)
        if all(size <= len(array) for size, array in zip(needed, room, strict=True)):
            return Changes(*(array[:size] for size, array in zip(needed, room, strict=True)))


@inlined
def _sign(rules: Rules, event: np.record, link: np.record, parent_level: int) -> int:
    if link.answer in (AGREES, DISAGREES):
        return 1 if link.answer == AGREES else -1
    level = 0 if event.level == NO_LEVEL else event.level
    if not rules.similarity:
        return -1 if level < 0 else 1
    other = parent_level if link.answer == NO_LEVEL else link.answer
    return 1 if abs(level - (0 if other == NO_LEVEL else other)) < rules.epsilon else -1


@inlined
def _append(pairs: np.ndarray, count: int, row: int, value: int) -> int:
    if count < len(pairs):
        pairs[count, 0], pairs[count, 1] = row, value
    return count + 1


@inlined
def _list_topics(tables: Tables, lists: tuple[int, int], row: int, out: np.ndarray, count: int) -> int:
    topics = tables.topics.table.records
    for marking in (True, False):  # list each topic once, then clear the marks
        for node, left in ((lists[0], _ALL), (lists[1], MAX_INHERITED)):
            while node != NONE and left:
                which, value, node = extras.read(tables, node)
                left -= which == extras.TOPIC
                if which == extras.TOPIC:
                    if marking and not topics[value].marked:
                        count = _append(out, count, row, value)
                    topics[value].marked = marking
    return count


@inlined
def _list_urls(tables: Tables, lists: tuple[int, int], row: int, out: np.ndarray, count: int) -> int:
    for node, left in ((lists[0], _ALL), (lists[1], MAX_INHERITED)):
        while node != NONE and left:
            which, value, node = extras.read(tables, node)
            left -= which == extras.URL
            if which == extras.URL:
                count = _append(out, count, row, value << 2 | URL_EXTRA)
    return count


@kernel
def _describe(
    tables: Tables, rules: Rules, slots: np.ndarray, weight: int, out: Changes, filled: tuple[int, int, int]
) -> tuple[int, int, int]:
    events, families, last = tables.events.records, tables.families.records, len(slots) - 1
    rows, topics, urls = filled
    for at in range(len(slots)):
        prefetch(families, link_of(tables, events[slots[min(at + 32, last)]]).family)
        soon = link_of(tables, events[slots[min(at + 16, last)]]).family
        if soon != NONE:
            prefetch(events, families[soon].parent)
        event = events[slots[at]]
        link = link_of(tables, event)
        if event.state != LIVE or not (
            is_post(event.kind) or (event.kind == FOLLOW and link.answer == AGREES)
        ):
            continue
        item, target, parent_level, inherited, tweeter = event.key, link.target, NO_LEVEL, NONE, NONE
        if link.family != NONE:
            family = families[link.family]
            item = family.key if event.kind == RETWEET else item
            if family.parent != NONE:
                parent = events[family.parent]
                tweeter = parent.user if parent.kind == TWEET else NONE
                if link.has_target_id:
                    target = parent.user if target == NONE else target
                    parent_level, inherited = parent.level, parent.extras
        change = out.rows[rows]
        change.item, change.user, change.target = item, event.user, NONE if target == event.user else target
        change.kind, change.weight, change.mentions, change.event = (
            event.kind,
            weight,
            event.mentions,
            slots[at],
        )
        change.sign, change.has_target_id = _sign(rules, event, link, parent_level), link.has_target_id
        change.adds_user_item = event.kind == RETWEET and tweeter != event.user
        change.adds_target_item = (
            event.kind == RETWEET and link.has_target_id and change.target not in (NONE, tweeter)
        )
        if change.target != NONE:
            topics = _list_topics(
                tables, (np.int64(event.extras), np.int64(inherited)), rows, out.topics, topics
            )
        if rules.keeps_urls:
            inherited = inherited if event.kind == RETWEET else NONE
            urls = _list_urls(tables, (np.int64(event.extras), np.int64(inherited)), rows, out.urls, urls)
        rows += 1
    return rows, topics, urls
