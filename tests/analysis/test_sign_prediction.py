import random

import numpy as np
import pytest

from socinf_incremental import Scorer, Settings, SocinfError
from socinf_incremental.analysis.experiments.signs import prediction
from socinf_incremental.analysis.experiments.signs.examples import signed_edges, split
from socinf_incremental.analysis.experiments.signs.features import Edges, pair_features
from socinf_incremental.analysis.experiments.signs.prediction import predict_signs
from socinf_incremental.errors import InputError, SettingsError
from tests.support import reference


def ratings(sign, users=1500, size=9000, seed=0):
    rng = random.Random(seed)
    pairs = sorted({tuple(rng.sample(range(users), 2)) for _ in range(size)})
    return [
        {"type": "comment", "user": u, "target_user": v, "time": "always", "sign": sign(rng, u, v)}
        | {"topics": [f"t{rng.randrange(3)}"]}
        for u, v in pairs
    ]


def coin(rng, u, v):
    return rng.choice((1, -1))


def scorer_of(events):
    scorer = Scorer()
    scorer.add(events)
    return scorer


def test_random_edges_with_random_signs_cannot_be_predicted():
    """Any leak of a test edge into its features, or of its topic, would show here."""
    summary = predict_signs(scorer_of(ratings(coin)), sizes=[0.6], repeats=3).summary
    assert len(summary) == 8
    assert summary["accuracy"].to_list() == pytest.approx([0.5] * 8, abs=0.025)


def test_signs_that_depend_on_the_target_are_learned():
    events = ratings(lambda rng, u, v: -1 if v % 5 == 0 else 1, users=300)
    runs = predict_signs(scorer_of(events), sizes=[0.7], repeats=1).runs
    assert runs.filter(task="sign")["accuracy"].min() > 0.97


def test_features_fitting_and_testing_share_no_pair_and_classes_are_balanced():
    edges, _, users = signed_edges(scorer_of(ratings(lambda rng, u, v: rng.choice((1, 1, 1, -1)), users=200)))
    known, tasks = split(edges, 0.5, users, np.random.default_rng(0))
    signs = dict(zip(edges.pairs.tolist(), edges.signs.tolist(), strict=True))
    for task, (fitting, testing) in tasks.items():
        pairs = [*edges.pairs[known], *fitting.pairs, *testing.pairs]
        assert len(set(pairs)) == len(pairs)
        for part in (fitting, testing):
            assert part.signs.sum() == 0 and len(part.signs) > 100
            other = -1 if task == "sign" else None
            assert [signs.get(pair) for pair in part.pairs] == [1 if s > 0 else other for s in part.signs]


def test_features_equal_their_definitions():
    signs = {(e["user"], e["target_user"]): e["sign"] for e in ratings(coin, users=20, size=120)}
    edges = Edges(*np.array([(*pair, sign) for pair, sign in signs.items()]).T)
    users, scores = reference.casino(signs, Settings())
    influence, conformity = (dict(zip(users, each, strict=True)) for each in scores.values())
    pairs = np.array([(u, v) for u in range(20) for v in range(20)])
    for (u, v), row in zip(pairs, pair_features(edges, [edges], *pairs.T, 20, Settings()), strict=True):
        into, out = ([s for pair, s in signs.items() if pair[end] == user] for end, user in ((1, v), (0, u)))
        near_u, near_v = ({sum(pair) - user for pair in signs if user in pair} for user in (u, v))
        degrees = [into.count(1), into.count(-1), len(into), out.count(1), out.count(-1), len(out)]
        indices = [influence[u], influence[v], conformity[u], conformity[v]]
        assert row == pytest.approx([*degrees, len(near_u & near_v), *indices, *indices], abs=1e-4)


def test_a_seed_gives_the_same_splits_in_any_arrival_order():
    events = ratings(coin, users=100, size=1500)
    first, second = (
        predict_signs(scorer_of(each), sizes=[0.5], repeats=1) for each in (events, events[::-1])
    )
    assert first.runs.equals(second.runs)


def test_what_is_missing_is_named(monkeypatch):
    agreeing = scorer_of([e | {"topics": []} for e in ratings(lambda *_: 1, users=100, size=600)])
    result = predict_signs(agreeing, sizes=[0.5], repeats=2)
    assert "0 negative edges" in result.left_out["sign"] and "+topics" in result.left_out
    assert set(result.runs["task"]) == {"presence"}
    with pytest.raises(InputError, match="at least 20 edges"):
        predict_signs(scorer_of([]))
    with pytest.raises(InputError, match="no split has both classes"):
        predict_signs(agreeing, sizes=[0.001])
    with pytest.raises(SettingsError, match="between 0 and 1"):
        predict_signs(agreeing, sizes=[50])
    monkeypatch.setattr(prediction, "find_spec", lambda name: None)
    with pytest.raises(SocinfError, match=r"socinf\[signs\]"):
        predict_signs(agreeing)
