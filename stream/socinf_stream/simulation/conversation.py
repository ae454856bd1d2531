"""People post, and their readers react after a while. Nothing here knows how rankings work."""

import heapq
import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from random import Random
from typing import Any

from socinf_incremental.events.event import Event
from socinf_incremental.times import DAY, HOUR, MINUTE, SECOND, format_time, to_ms

from . import phrases, story
from .people import Person, populate

START = to_ms("2024-05-06T00:00:00Z")


class Conversation:
    """The same seed gives the same events, however time is cut into calls of `until`."""

    def __init__(self, seed: int = 1, residents: int = 300) -> None:
        self._random = Random(seed)
        self.people = populate(self._random, residents)
        self._episodes: list[story.Episode] = []
        self._next_share: dict[tuple[Person, Person], int] = {}
        self._now = START
        self._agenda: list[tuple[int, int, Callable[[], None]]] = []
        self._turns = count()
        self._ids = count(100_001)
        self._events: list[Event] = []
        for person in self.people:
            for follower in person.followers:
                self._emit("follow", follower, person)
            self._after(DAY / person.posts_a_day, partial(self._live, person))
        self._at(START, partial(self._begin_chapter, 0))

    def until(self, time: int) -> list[Event]:
        """What happened since the last call, up to and including `time`."""
        while self._agenda[0][0] <= time:
            self._now, _, act = heapq.heappop(self._agenda)
            act()
        events, self._events = self._events, []
        return events

    def happening(self) -> list[str]:
        return [str(each) for each in self._episodes if each.start <= self._now < each.end]

    def _at(self, time: int, act: Callable[[], None]) -> None:
        heapq.heappush(self._agenda, (time, next(self._turns), act))

    def _after(self, mean: float, act: Callable[[], None]) -> None:
        self._at(self._now + SECOND * math.ceil(self._random.expovariate(SECOND / mean)), act)

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _some(self, people: Iterable[Person], share: float) -> list[Person]:
        return [person for person in people if self._chance(share)]

    def _emit(self, kind: Any, person: Person, target: Person | None = None, **fields: Any) -> Event:
        event = Event(kind, format_time(self._now), str(person.id), name=person.handle, **fields)
        if target:
            event.target_user, event.target_name = str(target.id), target.handle
        if kind in ("tweet", "retweet", "comment"):
            event.id, event.followers = str(next(self._ids)), person.follower_count
        self._events.append(event)
        return event

    def _tweet(self, person: Person, topic: str, *lines: str) -> Event:
        text = f"{phrases.say(self._random, *(lines or phrases.POSTS[topic]))} #{topic}"
        if self._chance(0.5 if person.role == "resident" else 0.9):
            text += f" https://{topic}.example.org/{self._random.randrange(16**5):05x}"
        return self._emit("tweet", person, text=text)

    def _retweet(self, reader: Person, author: Person, post: Event) -> None:
        self._emit("retweet", reader, author, target_id=post.id, target_text=post.text)

    def _reply(self, reader: Person, author: Person, post: Event, agrees: bool) -> None:
        text = phrases.say(self._random, *(phrases.AGREEMENT if agrees else phrases.DISAGREEMENT))
        self._emit("comment", reader, author, target_id=post.id, text=text)

    def _live(self, person: Person) -> None:
        """An ordinary post, and its readers' reactions."""
        self._after(DAY / person.posts_a_day, partial(self._live, person))
        asleep = self._now % DAY < 6 * HOUR and person.role != "bot"
        if asleep and self._chance(0.8):
            return
        post = self._tweet(person, person.interest)
        if self._chance(0.02):
            self._after(5 * MINUTE, partial(self._delete, person, post))
            return
        for reader in person.followers:
            # A specialist moves even those who pass on little else; fame moves only the eager.
            moved = (0.8 if person.role == "specialist" else reader.eagerness) * person.appeal
            if self._bot_shares(reader, person) if reader.role == "bot" else self._chance(moved):
                self._after(40 * MINUTE, partial(self._retweet, reader, person, post))
            elif reader.role != "bot" and self._chance(moved / 3):
                agrees = self._chance(0.9 if reader.camp == person.camp else 0.55)
                self._after(HOUR, partial(self._reply, reader, person, post, agrees))

    def _bot_shares(self, bot: Person, author: Person) -> bool:
        """A bot passes on one post from each account every two days, whatever it says."""
        if due := self._now >= self._next_share.get((bot, author), START):
            self._next_share[bot, author] = self._now + 2 * DAY
        return due

    def _delete(self, person: Person, post: Event) -> None:
        self._emit("delete", person, target_id=post.id)

    def _begin_chapter(self, number: int) -> None:
        self._episodes = story.chapter(self._random, self.people, number, self._now)
        for episode in self._episodes:
            for lead in episode.leads:
                self._at(
                    episode.start, partial(self._argue if episode.is_quarrel else self._report, episode, lead)
                )
        self._at(self._now + story.CHAPTER, partial(self._begin_chapter, number + 1))

    def _argue(self, quarrel: story.Episode, lead: Person) -> None:
        if self._now >= quarrel.end:
            return
        self._after(3 * HOUR, partial(self._argue, quarrel, lead))
        post = self._tweet(lead, quarrel.topic, phrases.CLAIMS[quarrel.topic][lead.camp])
        onlookers = self._some((each for each in self.people if each.role == "resident"), 0.14)
        for reader in dict.fromkeys((*quarrel.leads, *onlookers)):
            # The objector loses the argument: half of their own camp turns on them.
            agrees = reader.camp == lead.camp and self._chance(1 if lead.camp > 0 else 0.5)
            if reader is lead:
                continue
            if agrees and self._chance(0.6):
                self._after(30 * MINUTE, partial(self._retweet, reader, lead, post))
            else:
                self._after(30 * MINUTE, partial(self._reply, reader, lead, post, agrees))

    def _report(self, news: story.Episode, witness: Person) -> None:
        if self._now >= news.end:
            return
        self._after(100 * MINUTE, partial(self._report, news, witness))
        post = self._tweet(witness, news.topic)
        attention = math.sin(math.pi * (self._now - news.start) / (news.end - news.start))
        for reader in self._some(
            (each for each in self.people if each is not witness), 0.08 + 0.25 * attention
        ):
            self._after(25 * MINUTE, partial(self._retweet, reader, witness, post))
            if self._chance(0.1):
                self._after(HOUR, partial(self._join_in, reader, witness, news.topic))

    def _join_in(self, reader: Person, witness: Person, topic: str) -> None:
        self._tweet(reader, topic).mentions = [str(witness.id)]
        if reader not in witness.followers:
            witness.followers.append(reader)
            self._emit("follow", reader, witness)
