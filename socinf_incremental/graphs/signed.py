"""CASINO's sums of signs, overall and for each topic."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from ..columns.arrays import grown
from ..columns.cells import NONE, prefetch_home
from ..columns.compiled import inlined, kernel
from ..columns.hashing import combine
from ..columns.table import Table, find_or_insert, new_table, remove
from ..events.event import COMMENT
from ..window.changes import Changes
from .graph import Graph


class SignedGraph(Graph):
    """Row u, column v is the sum of the signs of u's answers to v."""

    STATE = (*Graph.STATE, "rival", "square", "length")

    def __init__(self) -> None:
        super().__init__(x="f4", leader="f4", signs="(3,)i4")
        self.rival = np.inf  # the solver's bound on the second singular value, before the drift
        self.square = self.length = 0.0  # σ², and ‖x‖ before it was scaled to 1, at the last solve


class SignedGraphs:
    """Every topic's sums are kept in one table. Only the topics in use have a graph as well."""

    STATE = ("overall", "sums", "topic_edges", "by_topic")

    def __init__(self) -> None:
        self.overall = SignedGraph()
        self.sums = new_table(topic="i4", user="i4", target="i4", total="i4")
        self.topic_edges = np.zeros(0, np.int32)  # by topic slot
        self.by_topic: dict[int, SignedGraph] = defaultdict(SignedGraph)
        self.changed_topics: set[int] = set()  # of those with a graph; the reader clears it

    def apply(self, changes: Changes, topic_slots: int) -> None:
        edges = np.empty((3, len(changes.rows)), np.int32)
        self.overall.add(*edges[:, : _signed_edges(changes.rows, edges)])
        self.topic_edges = grown(self.topic_edges, topic_slots)
        if len(changes.topics):
            self.sums = self.sums.with_room(len(changes.topics))
            edges = np.empty((len(changes.topics), 4), np.int32)
            self._add(
                edges[: _sum_signs(self.sums, changes, self.topic_edges, self._mask(self.by_topic), edges)]
            )

    def keep_graphs(self, wanted: list[int], spared: list[int]) -> None:
        """Make the graphs of `wanted`, and drop all others but `spared`."""
        for topic in self.by_topic.keys() - {*wanted, *spared}:
            del self.by_topic[topic]
        if new := {topic: SignedGraph() for topic in wanted if topic not in self.by_topic}:
            self.by_topic |= new
            self.changed_topics |= new.keys()
            edges = np.empty((self.topic_edges[list(new)].sum(), 4), np.int32)
            _list_sums(self.sums.used, self._mask(new), edges)
            self._add(edges)

    def _mask(self, topics: dict[int, SignedGraph]) -> np.ndarray:
        mask = np.zeros(len(self.topic_edges), bool)
        mask[list(topics)] = True
        return mask

    def _add(self, edges: np.ndarray) -> None:
        """Rows of (topic, user, target, amount)."""
        topics, users, targets, amounts = edges[np.argsort(edges[:, 0])].T
        bounds = np.flatnonzero(np.diff(topics, prepend=NONE, append=NONE)).tolist()
        for start, end in pairwise(bounds):
            self.changed_topics.add(topic := int(topics[start]))
            self.by_topic[topic].add(users[start:end], targets[start:end], amounts[start:end])


@kernel
def _signed_edges(rows: np.ndarray, edges: np.ndarray) -> int:
    count = 0
    for row in rows:
        if row.kind <= COMMENT and row.target != NONE:
            edges[0, count], edges[1, count], edges[2, count] = row.user, row.target, row.weight * row.sign
            count += 1
    return count


@inlined
def _key(changes: Changes, at: int) -> int:
    row = changes.rows[changes.topics[at, 0]]
    return combine(np.int64(row.user) << 32 | row.target, changes.topics[at, 1])


@inlined
def _write(edges: np.ndarray, count: int, pair: np.record, amount: int) -> int:
    edges[count, 0], edges[count, 1], edges[count, 2], edges[count, 3] = (
        pair.topic,
        pair.user,
        pair.target,
        amount,
    )
    return count + 1


@kernel
def _sum_signs(
    sums: Table, changes: Changes, topic_edges: np.ndarray, has_graph: np.ndarray, edges: np.ndarray
) -> int:
    count = 0
    for at in range(len(changes.topics)):
        prefetch_home(sums.cells, _key(changes, min(at + 16, len(changes.topics) - 1)))
        row, topic = changes.rows[changes.topics[at, 0]], changes.topics[at, 1]
        slot, is_new = find_or_insert(sums, _key(changes, at))
        pair = sums.records[slot]
        pair.topic, pair.user, pair.target = topic, row.user, row.target
        pair.total += row.weight * row.sign
        topic_edges[topic] += np.int32(is_new) - np.int32(pair.total == 0)
        if has_graph[topic]:
            count = _write(edges, count, pair, row.weight * row.sign)
        if pair.total == 0:
            remove(sums, slot)
    return count


@kernel
def _list_sums(sums: np.ndarray, wanted: np.ndarray, edges: np.ndarray) -> None:
    count = 0
    for pair in sums:
        if pair.total != 0 and wanted[pair.topic]:
            count = _write(edges, count, pair, pair.total)
