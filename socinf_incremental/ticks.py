"""From the engine's solutions to one tick's rankings."""

import copy
from collections.abc import MutableMapping

import numpy as np

from .algorithms import casino
from .algorithms.solution import Solution
from .engine import Engine
from .errors import SettingsError
from .keys import BASELINES, split_key
from .rankings import Moment, Ranking


def rank_all(engine: Engine, moment: Moment) -> dict[str, Ranking]:
    """Every ranking that a tick publishes."""
    spellings = engine.window.tables.users.spellings

    def finish(solution: Solution, topic: str | None) -> list[Ranking]:
        return [Ranking(name, topic, solution, moment, spellings) for name in solution.scores]

    named = [split_key(key) for key in engine.settings.rankings]
    solved = engine.solve([topic for _, topic in named if topic is not None], finish)
    solved.append([rank_one(engine, moment, name) for name, _ in named if name in BASELINES])
    return {ranking.key: ranking for rankings in solved for ranking in rankings}


def rank_one(engine: Engine, moment: Moment, key: str) -> Ranking:
    """A ranking that ticks don't publish unless it is named: a baseline, or any topic."""
    name, topic = split_key(key)
    if name in BASELINES:
        from .analysis.baselines import solve_baseline

        solution = solve_baseline(engine, name)
    elif topic is not None and engine.signed is not None:
        solution = casino.solve(engine.topic_graph(topic), engine.settings, engine.workspaces[0])
    else:
        raise SettingsError(
            f"{key} is not computed here: add {name.split('.')[0]} to the setting algorithms."
        )
    return Ranking(name, topic, solution, moment, engine.window.tables.users.spellings)


def repeat(ranking: Ranking, moment: Moment) -> Ranking:
    """The same scores at an idle tick."""
    again = copy.copy(ranking)
    again.moment = moment
    return again


def note_published(
    rankings: dict[str, Ranking], published: MutableMapping[str, bytes], user_keys: np.ndarray
) -> tuple[str, ...]:
    """Give each ranking its last published list, and note the new one. Returns the keys that dropped out."""
    for key, ranking in rankings.items():
        before, listed = published.get(key), user_keys[ranking.listed()].astype("<i8", copy=False).tobytes()
        ranking.previous = np.frombuffer(before or b"", "<i8")
        if listed != before:
            published[key] = listed
    dropped = tuple(key for key in published if key not in rankings)
    for key in dropped:
        del published[key]
    return dropped
