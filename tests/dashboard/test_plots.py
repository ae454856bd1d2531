import numpy as np
import pytest

from socinf_incremental import Scorer
from socinf_stream.web.plots import heat_map, popularity
from tests.support.dashboard import FIRST_HOUR, answered, fans


def scored(events):
    scorer = Scorer()
    scorer.add(events)
    scorer.refresh()
    return scorer


@pytest.mark.parametrize("topic", [None, "harbour"])
def test_the_heat_map_counts_each_user_in_the_cell_of_their_scores(topic):
    scorer = scored(FIRST_HOUR + answered("cy", fans(9), 0, sign=-1, topic="ferry"))
    suffix = f"/{topic}" if topic else ""
    influence, conformity = (
        scorer.ranking(f"casino.{name}{suffix}").scores() for name in ("influence", "conformity")
    )
    answer = heat_map(scorer, topic)
    expected = np.histogram2d(
        list(influence.values()), [conformity[user] for user in influence], [answer.bounds] * 2
    )[0]
    assert answer.counts == expected.tolist() and expected.sum() == answer.users == len(influence)


@pytest.mark.parametrize(
    ("key", "audience"),
    [("ip.influence", 12), ("ur.influence", 13), ("casino.influence", 13), ("casino.influence/harbour", 13)],
)
def test_popularity_is_the_number_of_people_with_a_link_to_the_user(key, audience):
    scorer = scored(FIRST_HOUR)
    dots = {dot.user: (dot.popularity, dot.score, dot.rank) for dot in popularity(scorer, key).dots}
    ada, bo = map(scorer.ranking(key).entry, ("ada", "bo"))
    assert dots == {"ada": (audience, ada.score, ada.rank), "bo": (6, bo.score, bo.rank)}


def test_popularity_is_a_bounded_sample_that_holds_the_leader_and_the_most_popular():
    crowd = [event for number in range(900) for event in answered(f"author{number}", [f"reader{number}"], 0)]
    dots = popularity(
        scored(crowd + FIRST_HOUR + answered("cy", fans(50), 0, sign=-1)), "casino.influence"
    ).dots
    assert len(dots) <= 450 and any(dot.rank == 1 for dot in dots) and "cy" in {dot.user for dot in dots}


def test_an_empty_window_has_empty_plots():
    scorer = scored([])
    assert heat_map(scorer).users == 0 and popularity(scorer, "ip.influence").dots == []
