"""The window, the graphs that it feeds, and their solvers."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from .algorithms import casino, ip, ur
from .algorithms.solution import Solution, Workspace
from .columns.cells import NONE
from .columns.hashing import hash_text
from .columns.selection import highest
from .graphs.activity import ActivityGraph
from .graphs.retweets import RetweetGraph
from .graphs.signed import SignedGraph, SignedGraphs
from .settings import Settings
from .window.window import Window

MIN_TOPIC_EDGES = 10
_PARALLEL_FROM = 20_000  # events; below this a second thread costs more than it saves


class Engine:
    STATE = ("window", "retweets", "activity", "signed")

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.window = Window(settings)
        uses = settings.algorithms
        self.retweets = (
            RetweetGraph(settings.ip) if "ip" in uses and settings.ip.graph == "retweets" else None
        )
        self.activity = ActivityGraph(settings.ur) if "ur" in uses else None
        self.signed = SignedGraphs() if "casino" in uses else None
        self.timings: dict[str, float] = {}
        self.workspaces = (Workspace(), Workspace())
        self._helper = ThreadPoolExecutor(
            1, "socinf-solver"
        )  # kept, as a new thread starts on this one's core
        self._ticked_topics: list[int] = []  # those whose graphs ticks keep
        self._topic_solutions: dict[int, Solution] = {}

    def advance(self, now: int, others_now: int) -> bool:
        """Bring the window and the graphs to this time. Returns whether they changed."""
        changed = False
        for changes in self.window.advance(now, others_now):
            users, topics = self.window.tables.users.table.end, self.window.tables.topics.table.end
            for graph, slots in ((self.retweets, users), (self.activity, users), (self.signed, topics)):
                if graph is not None:
                    graph.apply(changes, slots)
            changed = True
        return changed

    def solve(self, named_topics: list[str], finish: Callable[[Solution, str | None], Any]) -> list[Any]:
        """Solve every graph, and call `finish` on each solution and its topic, perhaps on another thread."""
        jobs: dict[str, Callable[[Workspace], list[Any]]] = {}
        if "ip" in self.settings.algorithms:
            jobs["ip"] = lambda space: [finish(self._solve_ip(space), None)]
        if activity := self.activity:
            jobs["ur"] = lambda space: [finish(ur.solve(activity.graph, self.settings, space), None)]
        if signed := self.signed:
            jobs["casino"] = lambda space: [finish(casino.solve(signed.overall, self.settings, space), None)]
            jobs["topics"] = lambda space: [
                finish(*each) for each in self._solve_topics(signed, named_topics, space)
            ]
        waiting = iter([name for name in ("ip", "casino", "ur", "topics") if name in jobs])  # longest first
        results: dict[str, list[Any]] = {}

        def work(space: Workspace) -> None:
            for name in waiting:
                start = time.perf_counter()
                results[name] = jobs[name](space)
                self.timings[name] = time.perf_counter() - start

        is_large = self.window.tables.events.held >= _PARALLEL_FROM
        helping = self._helper.submit(work, self.workspaces[1]) if is_large else None
        try:
            work(self.workspaces[0])
        finally:
            if helping is not None and not helping.cancel():
                helping.result()
        return [result for name in jobs for result in results[name]]

    def _solve_ip(self, space: Workspace) -> Solution:
        if self.retweets is None:
            from .analysis.comention import solve_comention

            return solve_comention(self.window, self.settings, space)
        return ip.solve(self.retweets.graph, self.settings, space, self.settings.ip.min_items)

    def busiest_topics(self, count: int, min_edges: int) -> list[tuple[str, int, int]]:
        """The name, slot and edges of each, most edges first."""
        if self.signed is None:
            return []
        slots = np.flatnonzero(self.signed.topic_edges >= min_edges).astype(np.int32)
        spellings = self.window.tables.topics.spellings
        best = slots[highest(self.signed.topic_edges[slots].astype(float), slots, spellings, count)]
        return list(
            zip(spellings.of(best), best.tolist(), self.signed.topic_edges[best].tolist(), strict=True)
        )

    def topic_graph(self, topic: str) -> SignedGraph:
        """Any topic's graph, which is empty for an unknown one."""
        slot = self._topic_slot(topic)
        if self.signed is None or slot == NONE:
            return SignedGraph()
        self.signed.keep_graphs([slot], self._ticked_topics)
        return self.signed.by_topic[slot]

    def _topic_slot(self, topic: str) -> int:
        slot = int(self.window.tables.topics.table.find_all(np.array([hash_text(topic)]))[0])
        return slot if self.signed is not None and slot < len(self.signed.topic_edges) else NONE

    def _solve_topics(
        self, signed: SignedGraphs, named: list[str], space: Workspace
    ) -> list[tuple[Solution, str]]:
        count = self.settings.casino.topics
        # Topics just below the cut keep their graphs, or those at the edge would be built anew at every tick.
        busiest = self.busiest_topics(count + count // 2, MIN_TOPIC_EDGES)
        slots = {name: slot for name, slot, _ in busiest[:count]} | {
            name: self._topic_slot(name) for name in named
        }
        wanted = [slot for slot in slots.values() if slot != NONE]
        self._ticked_topics = wanted + [slot for _, slot, _ in busiest]
        signed.keep_graphs(wanted, self._ticked_topics)
        earlier, self._topic_solutions = self._topic_solutions, {}
        for slot in slots.values():
            if slot in signed.changed_topics or slot not in earlier or not earlier[slot].report.converged:
                earlier[slot] = casino.solve(signed.by_topic.get(slot) or SignedGraph(), self.settings, space)
            self._topic_solutions[slot] = earlier[slot]
        signed.changed_topics.clear()
        return [(self._topic_solutions[slot], name) for name, slot in slots.items()]
