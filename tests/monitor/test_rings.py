import random

import pytest

from socinf_incremental import Scorer
from socinf_incremental.monitor import Monitor
from tests.support.audiences import Stage
from tests.support.command import CONVERSATION


def ring_alerts(stage, **options):
    return [alert for alert in stage.tick(**options) if alert.kind == "ring"]


@pytest.mark.parametrize("size", [12, 150])
def test_a_ring_is_told_once_and_exclude_removes_it(size, tmp_path):
    stage = Stage(tmp_path, restart=0.02)
    assert ring_alerts(stage) == []
    members = stage.plant_ring(size, topics=["vote"])
    (alert,) = ring_alerts(stage)
    assert alert.accounts == members
    stage.restart()
    assert ring_alerts(stage) == ring_alerts(stage, hours=20) == []
    assert [ring.accounts for ring in stage.monitor.rings if ring.key == "casino.influence"] == [members]
    stage.restart(exclude=",".join(alert.accounts))
    stage.tick()
    assert stage.monitor.rings == []
    assert stage.scorer.rankings["casino.influence"].top(1)[0].user == "a00"
    stage.scorer.close()


def test_a_sparse_ring_in_disguise_is_found_without_its_victims():
    stage, rng = Stage(restart=0.02), random.Random(1)
    members = sorted(f"ring{number}" for number in range(300))
    for member in members:
        stage.scorer.add([stage.answer(member, other) for other in [*rng.sample(members, 40), "a00", "a01"]])
        stage.set(member, 5)
    (alert,) = ring_alerts(stage)
    assert alert.accounts == members


def test_two_rings_are_told_apart():
    stage = Stage(restart=0.02)
    groups = [stage.plant_ring(30, "left"), stage.plant_ring(30, "right")]
    assert sorted(alert.accounts for alert in ring_alerts(stage)) == groups


def test_a_ring_that_holds_only_a_topic():
    stage = Stage(restart=0.02)
    stage.set("star", 2000)
    stage.set("expert", 30, topics=["vote"])
    members = stage.plant_ring(10, topics=["vote"])
    assert [(alert.key, alert.accounts) for alert in ring_alerts(stage)] == [
        ("casino.influence/vote", members)
    ]


def test_it_waits_until_the_feed_has_caught_up():
    stage = Stage(restart=0.02)
    stage.plant_ring(20)
    assert ring_alerts(stage, caught_up=False) == []
    assert len(ring_alerts(stage)) == 1


def test_friends_with_an_audience_are_no_ring():
    stage = Stage(restart=0.02)
    for friend in stage.plant_ring(10):
        stage.set(friend, 70)
    assert ring_alerts(stage) == []


def test_an_ordinary_conversation_has_none():
    scorer = Scorer()
    monitor = Monitor(scorer)
    scorer.add(CONVERSATION.read_bytes())
    kinds = {alert.kind for rankings in scorer.replay("3h") for alert in monitor.observe(rankings)}
    assert "new_entry" in kinds and "ring" not in kinds


def test_a_ring_that_fills_the_list_behind_a_star():
    stage = Stage(restart=0.02)
    stage.set("star", 3000)
    members = stage.plant_ring(40)
    assert [alert.accounts for alert in ring_alerts(stage)] == [members]
    assert stage.monitor.rings[0].score_share < 0.1
