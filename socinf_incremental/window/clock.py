"""What T is when the caller does not name it."""

import numpy as np

from ..columns.compiled import kernel
from ..times import ALWAYS, FOREVER
from .arrivals import ACCEPTED, LATE
from .tables import LIVE, NO_TIME, WAITING, is_post

STRAY_LIMIT = 100  # this many posts are never strays
_STRAY_DAMAGE = 100  # strays wait only if they would push out over this many times their number


class Clock:
    STATE = ("now", "horizon", "oldest", "gap", "reach", "newest")

    def __init__(self) -> None:
        self.now = NO_TIME
        self.horizon = NO_TIME  # posts up to this time have been discarded
        self.oldest = FOREVER  # the earliest post ever
        self.gap = NO_TIME  # the newest post before input was last lost
        self.reach = FOREVER  # the earliest post that arrived after that
        self.newest = np.full(STRAY_LIMIT, NO_TIME)  # post times, latest first

    def observe(self, rows: np.ndarray, outcomes: np.ndarray) -> None:
        earliest = _note_times(rows, outcomes, self.newest)
        self.oldest, self.reach = min(self.oldest, earliest), min(self.reach, earliest)

    def mark_gap(self) -> None:
        self.gap, self.reach = max(int(self.newest[0]), NO_TIME + 1), FOREVER

    def is_full(self, span: int) -> bool:
        """Whether the feed reaches back a whole window."""
        return self.gap == NO_TIME if span == FOREVER else max(self.gap, self.reach) <= self.now - span

    @property
    def certain(self) -> int:
        """A time that T will reach, whichever posts turn out to be strays."""
        return int(self.newest[-1])

    def strays(self, events: np.ndarray, span: int) -> int:
        """How many of the newest posts lie so far ahead of the rest that they have to wait."""
        newer, older = self.newest[:-1], self.newest[1:]
        gaps = np.flatnonzero((newer - older > span) & (newer > self.now) & (older != NO_TIME))
        for count in (gaps[::-1] + 1).tolist():
            end = max(self.now, int(self.newest[count]))
            if (
                _posts_between(events, end - span, min(end, self.newest[count - 1] - span))
                > _STRAY_DAMAGE * count
            ):
                return count
        return 0


@kernel
def _note_times(rows: np.ndarray, outcomes: np.ndarray, newest: np.ndarray) -> int:
    earliest = FOREVER
    for number in range(len(rows) - 1, -1, -1):  # feeds mostly run forwards, so few need a place
        row = rows[number]
        if (
            is_post(row.kind)
            and row.time != ALWAYS
            and (outcomes[number] >= ACCEPTED or outcomes[number] == LATE)
        ):
            earliest = min(earliest, row.time)
            at = len(newest) - 1
            if row.time > newest[at] and outcomes[number] != LATE:
                while at > 0 and newest[at - 1] < row.time:
                    newest[at], at = newest[at - 1], at - 1
                newest[at] = row.time
    return earliest


@kernel
def _posts_between(events: np.ndarray, after: int, until: int) -> int:
    count = 0
    for event in events:
        count += (
            is_post(event.kind)
            and event.state in (WAITING, LIVE)
            and max(after, ALWAYS) < event.time <= until
        )
    return count
