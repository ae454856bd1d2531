"""U-R's counts: what each user did, and who follows or answers whom."""

import numpy as np

from ..columns.arrays import distinct, grown
from ..columns.cells import NONE
from ..columns.compiled import kernel, prefetch
from ..events.event import COMMENT, FOLLOW, RETWEET, TWEET
from ..settings import URSettings
from ..window.changes import Changes
from .graph import Graph

COUNTS = np.dtype(
    [(name, "i4") for name in ("tweets", "retweets", "comments", "mentions", "answered", "follows")]
)
UNRANKED = -1.0


class ActivityGraph:
    """Row v of `graph` holds those whom v follows. Every active user is a node, with W or UNRANKED."""

    STATE = ("graph", "counts")

    def __init__(self, settings: URSettings) -> None:
        self._settings = settings
        self.graph = Graph(weight="f8", x="f4", kept="?")
        self.counts = np.zeros(0, COUNTS)  # by user slot

    def apply(self, changes: Changes, user_slots: int) -> None:
        rows, ur = changes.rows, self._settings
        self.counts = grown(self.counts, user_slots)
        edges, users = np.empty((3, len(rows)), np.int32), np.empty(2 * len(rows), np.int32)
        edge_count, user_count = _count(rows, ur.follows != "declared", self.counts, edges, users)
        self.graph.add(*edges[:, :edge_count])
        users = distinct(users[:user_count])
        nodes, vectors = self.graph.find(users, create=True), self.graph.vectors
        factors = (ur.a / 100, ur.b * ur.c / 100, ur.b * ur.d / 100, ur.b * ur.e / 100)
        _weigh(self.counts, users, nodes, factors, ur.min_tweets, vectors["weight"], vectors["kept"])


@kernel
def _count(
    rows: np.ndarray, interactions_follow: bool, counts: np.ndarray, edges: np.ndarray, users: np.ndarray
) -> tuple[int, int]:
    edge_count = user_count = 0
    for at in range(len(rows)):
        prefetch(counts, rows[min(at + 16, len(rows) - 1)].user)
        row = rows[at]
        mine, is_follow = counts[row.user], row.kind == FOLLOW
        if is_follow and row.target == NONE:
            continue
        mine.tweets += row.weight * (row.kind == TWEET)
        mine.retweets += row.weight * (row.kind == RETWEET)
        mine.comments += row.weight * (row.kind == COMMENT)
        mine.mentions += row.weight * row.mentions * (not is_follow)
        mine.follows += row.weight * is_follow
        users[user_count], user_count = row.user, user_count + 1
        if row.target != NONE:
            counts[row.target].follows += row.weight * is_follow
            counts[row.target].answered += row.weight * (not is_follow)
            users[user_count], user_count = row.target, user_count + 1
            if is_follow or interactions_follow:
                edges[0, edge_count], edges[1, edge_count], edges[2, edge_count] = (
                    row.user,
                    row.target,
                    row.weight,
                )
                edge_count += 1
    return edge_count, user_count


@kernel
def _weigh(
    counts: np.ndarray,
    users: np.ndarray,
    nodes: np.ndarray,
    factors: tuple[float, float, float, float],
    min_tweets: int,
    weights: np.ndarray,
    kept: np.ndarray,
) -> None:
    for at in range(len(users)):
        mine = counts[users[at]]
        tweets = max(mine.tweets, min(mine.answered, 1))
        is_ranked = (tweets | mine.retweets | mine.comments | mine.follows) != 0 and tweets >= min_tweets
        weight = (
            factors[0] * tweets
            + factors[1] * mine.mentions
            + factors[2] * mine.comments
            + factors[3] * mine.retweets
        )
        weights[nodes[at]], kept[nodes[at]] = weight if is_ranked else UNRANKED, is_ranked
