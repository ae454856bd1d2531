"""What a stretch of input held, before text analysis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from .accounting import Rejection
from .event import Event

# Records parsed and packed together. Many more Python objects would leave the processor's cache.
AT_ONCE = 1500

# What becomes of one record: an event, the reason for rejecting it, or None if there is nothing to score.
Outcome = Event | str | None


@dataclass(slots=True)
class Parsed:
    source: str
    events: list[Event] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    ignored: int = 0
    position: int = 0  # lines, rows or array items of the source that are done with
    bytes_read: int = 0  # of the source as it is on disk
    _places: list[Sequence[int]] = field(default_factory=list)  # in runs, so that clean input costs nothing

    def extend(self, events: list[Event], places: Sequence[int]) -> None:
        self.events += events
        self._places.append(places)

    def add(self, outcomes: Iterable[Outcome], place: int) -> None:
        for outcome in outcomes:
            if outcome is None:
                self.ignored += 1
            elif isinstance(outcome, str):
                self.reject(place, outcome)
            else:
                self.events.append(outcome)
                self._places.append((place,))

    def reject(self, place: int, reason: str) -> None:
        self.rejections.append(Rejection(self.source, int(place), reason))

    def absorb(self, later: "Parsed") -> None:
        self.events += later.events
        self._places += later._places
        self.rejections += later.rejections
        self.ignored += later.ignored
        self.position = later.position

    def places(self) -> list[int]:
        """The line, row or offset of each event."""
        return list(chain.from_iterable(self._places))
