"""Watches a scorer's ticks."""

from collections.abc import Mapping

import numpy as np

from ..rankings import Rankings
from ..scorer import Scorer
from ..times import parse_duration
from . import moves
from .frames import Frame, Listing
from .history import History
from .ladder import Ladder
from .ledger import Ledger, hashes
from .records import Alert, Ring
from .rings import find_rings
from .topics import breakouts
from .watchlist import Watchlist

MOST_RINGS_PER_TICK = 5


class Monitor:
    """Keeps the history and raises alerts. Give it every tick, on the scorer's thread.

    All that it remembers is on the scorer's shelves, and is stored with the scorer's next write.
    """

    def __init__(self, scorer: Scorer) -> None:
        self.history = History(scorer)
        self._scorer, self._settings = scorer, scorer.settings.alerts
        self._period = parse_duration(self._settings.period)
        self._ledger, self._watchlist = Ledger(scorer), Watchlist(scorer)
        self._rings: dict[str, tuple[np.ndarray, list[Ring]]] = {}
        self._is_behind = True  # whether the scores have changed since they were last recorded
        self._purge()  # `exclude` may have grown

    @property
    def rings(self) -> list[Ring]:
        """Those that the last tick holds, overall and in the published topics."""
        return [ring for _, rings in self._rings.values() for ring in rings]

    def alerts(self) -> list[Alert]:
        """The recent ones, newest first."""
        return self._ledger.alerts()

    def observe(self, rankings: Rankings, *, published: bool = True) -> list[Alert]:
        """Returns this tick's alerts. Of a tick that is not published, only the erasures count."""
        ledger, memory = self._ledger, self._ledger.memory
        if rankings.erasures:
            self._purge()
        is_settled = published and rankings.caught_up and self._has_filled(rankings)
        ledger.begin(rankings)
        if not is_settled:
            memory.armed_at = None
        self._is_behind |= rankings.changed
        if published and (self._is_behind or (is_settled and memory.armed_at is None)):
            self._is_behind = False
            listings = self.history.listings(rankings)
            self.history.record(rankings, listings, self._compare(rankings, listings))
            self._find_rings(rankings)
            if is_settled and memory.armed_at is None:
                memory.armed_at = ledger.now
        if published and rankings.caught_up:
            self._tell_rings()
        ledger.save()
        return ledger.new

    def _has_filled(self, rankings: Rankings) -> bool:
        """In a feed's first minutes every rank is new, and none of it is news."""
        oldest = self._scorer.engine.window.clock.oldest
        return rankings.as_of is not None and (
            rankings.window_full or rankings.as_of - oldest >= self._period
        )

    def _compare(
        self, rankings: Rankings, listings: Mapping[str, Listing]
    ) -> dict[str, dict[int, tuple[int, float]]]:
        """Raise the alerts that come of a change, or while muted just note how things stand."""
        ledger, settings, armed_at = self._ledger, self._settings, self._ledger.memory.armed_at
        then: Frame | None = (
            None if armed_at is None else self.history.reference(ledger.now - self._period, armed_at)
        )
        self._watchlist.update()
        watched = {}
        for key, ranking in rankings.items():
            is_followed = ranking.topic is None or key in self._scorer.settings.rankings
            if not (is_followed and ranking.ranking.endswith(".influence") and ranking.solver.converged):
                continue
            ladder = Ladder(ranking, listings[key])
            moves.new_entries(ledger, ladder, settings.top, then)
            if then:
                moves.sharp_rises(ledger, ladder, settings.rise, then)
            if ranking.ranking == "casino.influence":
                moves.turned_negative(ledger, ladder, self._scorer, list(self._watchlist.people), bool(then))
            if self._watchlist.people:
                watched[key] = self._watchlist.follow(ledger, ladder, bool(then))
        if then:
            breakouts(ledger, self._scorer, rankings, then)
        return watched

    def _find_rings(self, rankings: Rankings) -> None:
        engine, known, self._rings = self._scorer.engine, self._rings, {}
        for key, ranking in rankings.items():
            if ranking.ranking == "casino.influence" and engine.signed is not None:
                if key in known and known[key][0] is ranking.values:
                    self._rings[key] = known[key]
                else:
                    graph = (
                        engine.signed.overall if ranking.topic is None else engine.topic_graph(ranking.topic)
                    )
                    self._rings[key] = ranking.values, find_rings(graph, ranking)

    def _tell_rings(self) -> None:
        """A ring is told when most of it is new, and so once, in however many rankings it shows."""
        ledger, told = self._ledger, 0
        known, ringed = (
            ledger.recent(ledger.memory.ringed, or_latest=True),
            ledger.recent(ledger.memory.ringed),
        )
        for ring in self.rings:
            members = hashes(ring.accounts)
            if 2 * sum(user in ringed or user in known for user in members) < len(members):
                if (told := told + 1) > MOST_RINGS_PER_TICK:
                    continue  # told at a later tick
                text = (
                    f"A closed group of {len(members):,} accounts that answer each other holds "
                    f"{ring.listed} places and {ring.score_share:.0%} of the score at the top of {ring.key}."
                )
                ledger.tell("ring", ring.key, ring.accounts[0], text, accounts=ring.accounts)
            ringed |= dict.fromkeys(members, ledger.now)
        ledger.memory.ringed = ringed

    def _purge(self) -> None:
        if any([self.history.purge(), self._ledger.purge()]):
            self._scorer.checkpoint()  # which also clears the old records from the disk
