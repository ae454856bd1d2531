import pytest

from socinf_incremental import Scorer, Settings
from tests.support import reference
from tests.support.analyses import comention_arcs, link_feed
from tests.support.feeds import HOURS, START, random_feed

FEEDS = {
    "every kind of event": lambda: random_feed(1, size=900),
    "links only": lambda: link_feed(2),
    "thousands of links each": lambda: link_feed(3, users=12, posts=20_000, urls=400_000),
}


@pytest.mark.parametrize("feed", FEEDS)
@pytest.mark.parametrize(
    "variant", [{}, {"tolerance": 1e-7}, {"ip.rounds": 50}, {"ip.min_items": 0}], ids=str
)
def test_scores_are_within_the_tolerance_of_exact_weights(feed, variant):
    events, settings = FEEDS[feed](), Settings(variant, window="20h", ip={"graph": "comention"})
    scorer = Scorer(settings)
    scorer.add(events)
    scorer.refresh(START + 12 * HOURS)
    rankings, arcs = scorer.refresh(), comention_arcs(events, settings)
    users, expected = reference.ip(arcs, settings)
    assert rankings["ip.influence"].edges == len(arcs) > 10
    for key, vector in expected.items():
        assert rankings[key].solver.converged
        exact = dict(zip(users, vector, strict=True))
        reference.assert_close(key, rankings[key].scores(), exact, settings.tolerance)


def test_a_viral_link_and_a_hub_cost_one_step_for_each_follow():
    crowd = 30_000  # a pass over all pairs would take 9e8 steps
    events = [{"type": "tweet", "user": "hub", "time": START, "urls": [f"u:{n}"]} for n in range(crowd)]
    for n in range(crowd):
        events.append({"type": "tweet", "user": n, "time": START + 1, "urls": ["u:0"]})
        events.append({"type": "follow", "user": n, "target_user": "hub", "time": START})
    scorer = Scorer(Settings(ip={"graph": "comention", "min_items": 1}, algorithms="ip"))
    scorer.add(events)
    influence = scorer.refresh()["ip.influence"]
    assert (influence.edges, influence.top(1)[0].user) == (crowd, "hub")


def test_a_feed_without_follows_says_what_is_missing():
    scorer = Scorer(Settings(ip={"graph": "comention"}))
    scorer.add([event for event in link_feed(0) if event["type"] == "tweet"])
    assert "a follower who posted the same URL" in scorer.refresh()["ip.influence"].note
