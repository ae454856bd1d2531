"""Which of the API's answers a report carries. These counts bound its size, however large the feed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec.structs import replace

from socinf_incremental.errors import SettingsError
from socinf_incremental.keys import join_key
from socinf_incremental.messages import Entry, RankingMessage
from socinf_incremental.monitor import Monitor
from socinf_incremental.rankings import Rankings
from socinf_incremental.scorer import Scorer
from socinf_incremental.times import format_time

from .answers import Answers
from .responses import Overview

ROWS = 100  # of each ranking
TIMES = 60  # at which the overall rankings can be seen
TOPICS = 40
USERS = 600  # with a page of their own
ALERTS = 200
_LEADERS = 10  # of each list, who have a line over time

# A method of the front end's sources, its subject, and a topic or time.
Question = tuple[str, str | None, str | None]


class Digest:
    """As of the scorer's last tick."""

    def __init__(self, scorer: Scorer, monitor: Monitor) -> None:
        self._scorer, self._ask = scorer, Answers(scorer, monitor)
        self.answers: dict[Question, Any] = {}
        times = monitor.history.times()[:-1]
        times = list(dict.fromkeys(times[n * len(times) // TIMES] for n in range(TIMES) if times))
        self.latest, *past = (self._add_overview(at) for at in (None, *times))
        lists = [*self.latest, *(message for rankings in past for message in rankings)]
        for message in self.latest:
            self._add_charts(message.ranking, [each for each in lists if each.ranking == message.ranking])
        topic_lists = list(self._add_topics())
        alerts = self.answers["alerts", None, None] = self._ask.alerts(ALERTS)
        alerted = (alert.user for alert in alerts.alerts if alert.user is not None)
        users = [
            *_users(lists, _LEADERS),
            *alerted,
            *_users(topic_lists, 3),
            *_users(self.latest + topic_lists, ROWS),
        ]
        for user in islice(dict.fromkeys(users), USERS):
            self.answers["user", user, None] = self._ask.user(user)
        self.answers["status", None, None] = {
            "shards": [_status(scorer, scorer.rankings or scorer.refresh())]
        }

    def _add_overview(self, at: str | None) -> list[RankingMessage]:
        rankings = list(map(_cut, self._ask.overview(at).rankings))
        self.answers["overview", at, None] = Overview(rankings, [])
        return rankings

    def _add_charts(self, key: str, lists: list[RankingMessage]) -> None:
        leaders = list(dict.fromkeys(entry.user for each in lists for entry in each.entries[:_LEADERS]))
        self.answers["timeline", key, None] = self._ask.timeline(key, user=leaders)
        if key.endswith(".influence"):
            with suppress(SettingsError):  # not every kind of graph counts audiences
                self.answers["popularity", key, None] = self._ask.popularity(key)
        if key.partition("/")[0] == "casino.influence":
            self.answers["heat_map", lists[0].topic, None] = self._ask.heat_map(lists[0].topic)

    def _add_topics(self) -> Iterator[RankingMessage]:
        if "casino" not in self._scorer.settings.algorithms:
            busiest = []
        else:
            self.answers["topics", None, None] = answer = self._ask.topics(limit=TOPICS)
            busiest = [each.topic for each in answer.topics]
        named = [topic for key in self._scorer.settings.rankings if (topic := key.partition("/")[2])]
        for topic in islice(dict.fromkeys(named + busiest), TOPICS):
            for name in ("casino.conformity", "casino.influence"):
                key = join_key(name, topic)
                message = self.answers["ranking", key, None] = _cut(self._ask.ranking(key))
                self._add_charts(key, [message])
                yield message
            for entry in message.entries[:3]:
                self.answers["user", entry.user, topic] = self._ask.user(entry.user, topic)


def _status(scorer: Scorer, rankings: Rankings) -> dict[str, Any]:
    """The parts of a shard's status that mean something without a service."""
    settings = scorer.settings
    return {
        "sequence": rankings.sequence,
        "keys": list(rankings),
        "as_of": None if rankings.as_of is None else format_time(rankings.as_of),
        "caught_up": True,
        "window_full": rankings.window_full,
        "window_events": scorer.window_events,
        "stray_posts": scorer.stray_posts,
        "converged": all(ranking.solver.converged for ranking in rankings.values()),
        "timings": rankings.timings,
        "accounting": scorer.accounting,
        # A report gets passed around, so it does not say who is excluded, tracked or watched.
        "settings": {
            "window": settings.window,
            "preset": settings.preset,
            "alerts": {"top": settings.alerts.top},
        },
    }


def _cut(message: RankingMessage) -> RankingMessage:
    return replace(message, entries=message.entries[:ROWS])


def _users(lists: Iterable[RankingMessage], depth: int) -> list[str]:
    """Best ranks first, whichever list they are in."""
    ends: list[list[Entry]] = [end for each in lists for end in (each.entries, each.lowest or [])]
    return [end[place].user for place in range(depth) for end in ends if place < len(end)]
