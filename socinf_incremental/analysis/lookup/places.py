"""Where chosen users stand in a ranking of the last tick, in a pass or two and without sorting it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...columns.cells import NONE
from ...columns.compiled import kernel
from ...columns.selection import Spellings
from ...columns.texts import compare, span
from ...rankings import Ranking


class Place(NamedTuple):
    rank: int
    score: float
    higher: int
    tied: int


class IdOrder:
    """Who comes before one user by id. Ties can hold millions, and ids are quick to read only in order."""

    def __init__(self, ids: Spellings, slot: int) -> None:
        self._ids, self.slot = ids, slot

    @cached_property
    def earlier(self) -> np.ndarray:
        marks = np.empty(len(self._ids.handles), bool)
        _mark_earlier(self._ids, self.slot, marks)
        return marks


def place_of(ranking: Ranking, order: IdOrder) -> Place | None:
    """As `Ranking.entry` gives it. The ids are the window's, so the ranking must be the last tick's."""
    slot = order.slot
    if slot == NONE or (at := _position(ranking.slots, np.int32(slot))) == NONE:
        return None
    score = float(ranking.values[at]) + 0.0
    higher, no_lower = count_above(ranking.values, score, score)
    rank, tied = higher + 1, no_lower - higher - 1
    if tied and len(listed := np.flatnonzero(ranking.listed() == slot)):
        rank = int(listed[0]) + 1
    elif tied:
        rank += _ahead_in_tie(ranking.values, ranking.slots, score, order.earlier)
    return Place(rank, score, higher, tied)


def scores_of(ranking: Ranking, slots: np.ndarray) -> np.ndarray:
    """The score in each of these slots, or NaN if it is not ranked."""
    wanted = slots[slots != NONE]
    if len(wanted) == 0:
        return np.full(len(slots), np.nan)
    marks, positions = np.zeros(int(wanted.max()) + 2, bool), np.empty(len(wanted) + 1, np.int64)
    marks[wanted] = True
    positions = positions[: _find_marked(ranking.slots, marks, positions)]
    by_slot = np.empty(len(marks))  # only the pages that are written take memory
    by_slot[slots] = np.nan
    by_slot[ranking.slots[positions]] = ranking.values[positions]
    return by_slot[slots]


@kernel
def count_above(values: np.ndarray, high: float, low: float) -> tuple[int, int]:
    """How many values are above `high`, and how many are at least `low`."""
    above = reaching = 0
    for at in range(len(values)):
        above += values[at] > high
        reaching += values[at] >= low
    return above, reaching


@kernel
def _mark_earlier(ids: Spellings, slot: int, marks: np.ndarray) -> None:
    data, text = ids.texts.data, span(ids.handles[slot])
    for other in range(len(marks)):
        marks[other] = compare(data, span(ids.handles[other]), data, text) < 0


@kernel
def _ahead_in_tie(values: np.ndarray, slots: np.ndarray, score: float, earlier: np.ndarray) -> int:
    ahead = 0
    for at in range(len(values)):
        if values[at] == score:
            ahead += earlier[np.uint32(slots[at])]
    return ahead


@kernel
def _position(slots: np.ndarray, slot: int) -> int:
    for start in range(0, len(slots), 1024):
        block, found = slots[start : start + 1024], False
        for at in range(len(block)):  # no early exit, so that it vectorises
            found |= block[at] == slot
        for at in range(len(block) * found):
            if block[at] == slot:
                return start + at
    return NONE


@kernel
def _find_marked(slots: np.ndarray, marks: np.ndarray, positions: np.ndarray) -> int:
    """The last mark is clear, and stands for every slot beyond it."""
    count = 0
    for at in range(len(slots)):
        if marks[np.uint64(min(slots[at], len(marks) - 1))]:
            positions[count], count = at, count + 1
            if count == len(positions) - 1:
                break
    return count
