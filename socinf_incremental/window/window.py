"""The sliding window."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..columns.arrays import distinct, grown
from ..columns.cells import NONE
from ..columns.hashing import hash_text
from ..events import batch as tags
from ..events.batch import LEVEL_STEPS, Batch
from ..events.event import COMMENT, FOLLOW, FORGET, MAX_LABEL_BYTES, UNFOLLOW
from ..settings import Settings
from ..times import ALWAYS, FOREVER
from . import affected, arrivals, transitions
from .changes import Changes, describe
from .clock import Clock
from .directory import Directory
from .tables import BLOCK_BITS, NO_TIME, Rules, new_tables

# Long batches and long ticks go in steps of this many events, which bounds their working memory.
STEP = 1 << 17


class Window:
    """`add` only holds events. `advance` lets them in and out, and says what that changed."""

    STATE = ("tables", "clock", "live_posts", "erasures")

    def __init__(self, settings: Settings) -> None:
        self.rules = Rules(
            span=settings.window_ms,
            similarity=settings.casino.signs == "similarity",
            epsilon=round(settings.casino.epsilon * LEVEL_STEPS, 9),
            keeps_topics="casino" in settings.algorithms,
            keeps_urls="ip" in settings.algorithms
            and (settings.ip.items == "urls" or settings.ip.graph == "comention"),
        )
        self.tables = new_tables()
        self.clock = Clock()
        self.directory = Directory(self, 1)
        self.departed_after = np.zeros(
            0, np.int32
        )  # by user slot: the last directory that someone left it after
        self.live_posts = 0
        self.erasures = 0  # forgets applied so far
        self.deleted: list[tuple[np.ndarray, np.ndarray]] = []  # (ids, times), until the store takes them
        self.exclude(settings.exclude)

    def exclude(self, users: tuple[str, ...]) -> None:
        """Before any event is added."""
        self._record_erasures(
            np.array([hash_text(user) for user in users], np.int64), np.full(len(users), FOREVER)
        )

    def add(self, batch: Batch) -> np.ndarray:
        """Each row's outcome."""
        outcomes = np.empty(len(batch), np.int8)
        at = 0
        for start in range(0, len(batch), STEP):
            rows = batch.rows[start : start + STEP]
            size = int(rows["label_bytes"].sum())
            self._admit(rows, batch.labels[at : at + size], outcomes[start : start + STEP])
            at += size
        return outcomes

    def _admit(self, rows: np.ndarray, labels: np.ndarray, outcomes: np.ndarray) -> None:
        counts = np.zeros(16, np.int64)
        arrivals.count_labels(labels, counts)
        users, topics = int(counts[tags.USER] + counts[tags.TARGET_USER]), int(counts[tags.TOPIC])
        self.tables = self.tables.with_room(len(rows), users, topics, int(counts[tags.URL]), len(labels))
        arrivals.admit(self.tables, self.rules, self.clock.horizon, rows, labels, outcomes)
        self.clock.observe(rows, outcomes)
        self.departed_after = grown(self.departed_after, self.tables.users.table.end)
        if (deleted := outcomes == arrivals.DELETED).any():
            self._note_deleted(rows["id"][deleted], rows["kind"][deleted], rows["time"][deleted])

    def strays(self) -> int:
        return self.clock.strays(self.tables.events.used, self.rules.span)

    def next_due(self) -> int:
        """No event enters or leaves before this time."""
        blocks = -(-self.tables.events.end >> BLOCK_BITS)
        return int(self.tables.due[:blocks].min(initial=FOREVER))

    def advance(self, now: int, others_now: int) -> Iterator[Changes]:
        """Move T to `now`. Follows, deletes and forgets apply up to `others_now`."""
        self.clock.now = now
        self.departed_after = grown(self.departed_after, self.tables.users.table.end)
        if now != NO_TIME:
            self.clock.horizon = max(self.clock.horizon, now - self.rules.span)
        for due in self._due(others_now):
            if len(due) and len((changes := self._transition(due)).rows):
                self.live_posts += int(changes.rows["weight"][changes.rows["kind"] <= COMMENT].sum())
                yield changes
        self.tables = self.tables.tidied()

    def _due(self, others_now: int) -> Iterator[np.ndarray]:
        """Forgets come last and together, since finding what they erase takes a pass over all events."""
        end, forgets = self.tables.events.end, [np.zeros(0, np.int32)]
        block, buffer = 0, np.empty(min(STEP, end + (1 << BLOCK_BITS)), np.int32)
        while block << BLOCK_BITS < end:
            count, block = affected.find_due(
                self.tables, self.rules.span, self.clock.now, others_now, block, buffer
            )
            is_forget = self.tables.events.records["kind"][buffer[:count]] == FORGET
            forgets.append(buffer[:count][is_forget])
            yield buffer[:count][~is_forget]
        yield np.concatenate(forgets)

    def _transition(self, due: np.ndarray) -> Changes:
        """Every change takes this road: retract all that may be affected, apply, and assert what is left."""
        events = self.tables.events.records
        kinds = events["kind"][due]
        deleted = _collect(affected.find_deleted, self.tables, due)
        erased = self._find_erased(due[kinds == FORGET])
        subjects = _union(due, deleted, erased)
        touched = _union(subjects, _collect(affected.find_dependents, self.tables, subjects))
        if len(deleted):
            self._note_deleted(events["key"][deleted], events["kind"][deleted], events["time"][deleted])
        follows = int(np.count_nonzero((kinds == FOLLOW) | (kinds == UNFOLLOW)))
        notices = self.tables.notices
        named = min(notices.table.held, 2 * len(due))
        self.tables = self.tables._replace(
            standing=self.tables.standing.with_room(follows + len(deleted)),
            profiles=self.tables.profiles.with_room(named, min(notices.texts.size, named * MAX_LABEL_BYTES)),
        )

        retracted = describe(self.tables, self.rules, touched, -1)
        departed = np.zeros(2 * len(subjects) + 1, np.int32)
        transitions.apply(self.tables, self.rules.span, self.clock.now, due, deleted, erased, departed)
        if departed[0]:
            users = np.sort(departed[1 : departed[0] + 1])
            self.directory.note_departure(users)
            self.departed_after[users] = self.directory.number
            transitions.release_users(self.tables, users)
        return describe(self.tables, self.rules, touched, +1, retracted)

    def _find_erased(self, forgets: np.ndarray) -> np.ndarray:
        if len(forgets) == 0:
            return forgets
        self.erasures += len(forgets)
        events, users = self.tables.events.used, self.tables.users.table
        families = self.tables.links.records["family"][events["link"][forgets]]
        keys, until = self.tables.families.records["key"][families], events["time"][forgets]
        self._record_erasures(keys, until)
        slots = users.find_all(keys)
        known = slots != NONE
        if not known.any():
            return forgets[:0]
        positions = np.zeros(users.end, np.int32)
        positions[slots[known]] = np.flatnonzero(known) + 1
        return _collect(affected.find_erased, self.tables, until, positions)

    def _record_erasures(self, users: np.ndarray, until: np.ndarray) -> None:
        if len(users):
            self.tables = self.tables._replace(erased=self.tables.erased.with_room(len(users)))
            transitions.record_erasures(self.tables, users, until)

    def _note_deleted(self, ids: np.ndarray, kinds: np.ndarray, times: np.ndarray) -> None:
        self.deleted.append((ids, np.where(kinds == FOLLOW, ALWAYS, times)))

    def erased_until(self, users: np.ndarray) -> np.ndarray:
        """For each user's hash, the time up to which they are erased, or less than ALWAYS."""
        slots = self.tables.erased.find_all(users)
        return np.where(slots == NONE, ALWAYS - 1, self.tables.erased.records["until"][slots])

    def contents(self) -> Changes:
        """Every live post and follow, as if it had just entered. For what is computed on request."""
        return describe(self.tables, self.rules, np.arange(self.tables.events.end, dtype=np.int32), +1)

    def new_directory(self) -> Directory:
        self.directory.next = Directory(self, self.directory.number + 1)
        self.directory = self.directory.next
        return self.directory


def _collect(find: Callable[..., int], *arguments: Any) -> np.ndarray:
    out = np.empty(STEP, np.int32)
    if (count := find(*arguments, out)) > len(out):
        find(*arguments, out := np.empty(count, np.int32))
    return distinct(out[:count])


def _union(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    return distinct(np.concatenate([first, *others])) if any(map(len, others)) else first
