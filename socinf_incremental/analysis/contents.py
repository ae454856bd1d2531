"""The window's posts and follows as columns of user slots."""

from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..columns.cells import NONE
from ..errors import SettingsError
from ..events.event import COMMENT, FOLLOW, RETWEET
from ..window.window import Window

if TYPE_CHECKING:
    import polars as pl

Items = Literal["posts", "urls"]


class Contents:
    """Valid until the window next advances."""

    def __init__(self, window: Window) -> None:
        self.window = window
        self.changes = window.contents()
        self.rows = self.changes.rows
        self.user_keys = window.tables.users.table.used["key"]  # by slot
        self.user_count = len(self.user_keys)

    @cached_property
    def times(self) -> np.ndarray:
        return self.window.tables.events.records["time"][self.rows["event"]]

    @cached_property
    def is_retweet(self) -> np.ndarray:
        """Which rows retweet someone else."""
        return (self.rows["kind"] == RETWEET) & (self.rows["target"] != NONE)

    def follows(self) -> tuple[np.ndarray, np.ndarray]:
        """Followers, and whom they follow."""
        wanted = (self.rows["kind"] == FOLLOW) & (self.rows["target"] != NONE)
        return self.rows["user"][wanted], self.rows["target"][wanted]

    def is_active(self) -> np.ndarray:
        """Which users are the author or target of a post."""
        is_post, active = self.rows["kind"] <= COMMENT, np.zeros(self.user_count + 1, bool)
        active[self.rows["user"][is_post]] = active[self.rows["target"][is_post]] = True  # NONE is the spare
        return active[:-1]

    def received(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Each user's retweets by others, or the sum of those rows' weights."""
        chosen = None if weights is None else weights[self.is_retweet]
        return np.bincount(self.rows["target"][self.is_retweet], chosen, self.user_count)

    def uses(self, items: Items) -> "pl.DataFrame":
        """A row for each item of each post. `source` is whom a retweet took it from, or null."""
        import polars as pl

        if items == "urls":
            self.require_urls()
            at, item = self.changes.urls.T
        else:
            at = np.flatnonzero(self.rows["kind"] <= COMMENT)
            item = self.rows["item"][at]
        source = np.where(self.is_retweet, self.rows["target"], NONE)
        columns = {"row": at, "item": item, "user": self.rows["user"][at], "source": source[at]}
        return pl.DataFrame(columns).with_columns(pl.col("source").replace(NONE, None))

    def require_urls(self) -> None:
        if not self.window.rules.keeps_urls:
            raise SettingsError("this needs URLs, which only IP keeps: add ip to the setting algorithms.")
