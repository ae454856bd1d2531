"""The window's memory layout."""

from typing import NamedTuple

import numpy as np

from ..columns.arrays import grown
from ..columns.cells import NONE
from ..columns.compiled import inlined
from ..columns.selection import Spellings
from ..columns.table import Table, new_table
from ..columns.texts import Texts, new_texts
from ..events.event import COMMENT, DELETE
from ..times import ALWAYS, EARLIEST, FOREVER

NO_TIME = EARLIEST - 1  # T before any timed post

# An event's state. SPENT ones (deleted, erased, superseded) are held only to know their duplicates.
FREE, WAITING, LIVE, SPENT = range(4)

URL_EXTRA = 3  # the window keeps a URL's hash but for these bits
NO_LINK = 0
BLOCK_BITS = 8
BY_POST_CLOCK, BY_OTHER_CLOCK = range(2)


class Rules(NamedTuple):
    span: int
    similarity: bool
    epsilon: float  # in level steps
    keeps_topics: bool
    keeps_urls: bool


class Names(NamedTuple):
    """Users or topics, as dense slots that are reused once no event refers to them."""

    table: Table
    texts: Texts

    def with_room(self, count: int, size: int) -> "Names":
        return Names(self.table.with_room(count), self.texts.with_room(size))

    def tidied(self) -> "Names":
        return Names(self.table, self.texts.tidied(self.table.used["text"]))

    @property
    def spellings(self) -> Spellings:
        return Spellings(self.table.records["text"], self.texts)


class Tables(NamedTuple):
    events: Table  # keyed by id, which events of different kinds may share
    links: Table  # what only events other than tweets have; not indexed. Tweets share slot 0
    due: np.ndarray  # for each block of events and each clock: nothing in it changes before this time
    families: Table  # keyed by a post's id: the ring of events that refer to it
    extras: Table  # list nodes, not indexed
    standing: Table  # keyed by a pair of users: their newest follow or unfollow
    erased: Table  # keyed by user
    users: Names
    topics: Names
    profiles: Names  # keyed by user: the newest handle and follower count
    notices: Names  # keyed by user slot, not indexed: what waiting events say of profiles

    def with_room(self, events: int, users: int, topics: int, urls: int, size: int) -> "Tables":
        """For a batch with this many events and labels of each kind, and bytes of labels."""
        table = self.events.with_room(events)
        return self._replace(
            events=table,
            links=self.links.with_room(events, indexed=False),
            due=grown(self.due, (len(table.records) >> BLOCK_BITS) + 1),
            families=self.families.with_room(events),
            extras=self.extras.with_room(topics + urls + users, indexed=False),
            users=self.users.with_room(users, size),
            topics=self.topics.with_room(topics, size if topics else 0),
            notices=Names(
                self.notices.table.with_room(users, indexed=False), self.notices.texts.with_room(size)
            ),
        )

    def tidied(self) -> "Tables":
        return Tables._make(part.tidied() if isinstance(part, Names) else part for part in self)


def new_tables() -> Tables:
    links = new_table(target="i4", family="i4", next="i4", previous="i4", answer="i1", has_target_id="?")
    links.records[NO_LINK] = (0, NONE, NONE, NONE, NONE, 0, False)
    links.sizes[:2] = 1
    return Tables(
        events=new_table(
            time="i8", user="i4", link="i4", extras="i4", mentions="i4", kind="i1", state="i1", level="i1"
        ),
        links=links,
        due=np.zeros((1, 2), np.int64),
        families=new_table(first="i4", parent="i4", deletes="i4"),
        extras=new_table(next="i4"),
        standing=new_table(event="i4"),
        erased=new_table(until="i8"),
        users=Names(new_table(text="i8", uses="i4"), new_texts()),
        topics=Names(new_table(text="i8", uses="i4", marked="?"), new_texts()),
        profiles=Names(new_table(text="i8", named_at="i8", counted_at="i8", followers="i4"), new_texts()),
        notices=Names(new_table(text="i8", followers="i4"), new_texts()),
    )


# A link's `answer` is its explicit sign, as one of these, or else the level of what it answers.
AGREES, DISAGREES = 127, -127


@inlined
def link_of(tables: Tables, event: np.record) -> np.record:
    """A link's key is its event's slot."""
    return tables.links.records[np.uint32(event.link)]


@inlined
def is_post(kind: int) -> bool:
    return kind <= COMMENT


@inlined
def expiry(event: np.record, span: int) -> int:
    """The T at which the event is discarded."""
    passes = is_post(event.kind) or (event.kind == DELETE and event.state != WAITING)
    return event.time + span if passes and event.time != ALWAYS else 2 * FOREVER


@inlined
def schedule(tables: Tables, slot: int, span: int) -> None:
    event, due = tables.events.records[slot], tables.due[slot >> BLOCK_BITS]
    due[BY_POST_CLOCK] = min(due[BY_POST_CLOCK], expiry(event, span))
    if event.state == WAITING:
        clock = BY_POST_CLOCK if is_post(event.kind) else BY_OTHER_CLOCK
        due[clock] = min(due[clock], event.time)
