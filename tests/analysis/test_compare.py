import pytest
from scipy.stats import spearmanr

from socinf_incremental import Scorer, Settings
from socinf_incremental.analysis.experiments.compare import Comparison
from socinf_incremental.analysis.experiments.plots import plot_comparison
from socinf_incremental.errors import InputError, SettingsError
from tests.support.feeds import START, random_feed


def scorer_of(events, **settings):
    scorer = Scorer(Settings(**settings))
    scorer.add(events)
    return scorer


def town():
    """Everyone passes on the gem, nobody the star, and the bot a little of everybody."""
    fans = {"star": 9000, "gem": 2, "bot": 50} | {f"u{n}": 100 + n for n in range(12)}
    events = [
        {"type": "tweet", "user": user, "id": f"{user}-{n}", "followers": count, "name": f"<b>{user}"}
        for user, count in fans.items()
        for n in range(6)
    ]
    for n in range(12):
        events += [{"type": "retweet", "user": f"u{n}", "target_id": f"gem-{k}"} for k in range(4)]
        events.append({"type": "retweet", "user": "bot", "target_id": f"u{n}-0"})
    events += [{"type": "retweet", "user": "bot", "target_id": f"gem-{k}"} for k in range(5)]
    events.append({"type": "follow", "user": "bot", "target_user": "u0"})
    return [event | {"time": START} for event in events]


def test_agreement_equals_scipys_spearman_and_a_plain_overlap():
    scorer = scorer_of(random_feed(0, size=1500, users=40), top=8, ip={"items": "urls"})
    table = Comparison(scorer).agreement()
    assert len(table) == 21
    for first, second, shared, spearman, overlap in table.rows():
        one, other = scorer.ranking(first), scorer.ranking(second)
        pairs = [
            (score, other.scores()[user]) for user, score in one.scores().items() if user in other.scores()
        ]
        assert (shared, spearman) == (len(pairs), pytest.approx(spearmanr(pairs).statistic))
        if all(each.top(9)[7].score > each.top(9)[8].score for each in (one, other)):
            assert overlap == len({e.user for e in one.top()} & {e.user for e in other.top()}) / 8


def test_the_papers_tables_find_the_star_the_gem_and_the_bot():
    comparison = Comparison(scorer_of(town()))
    assert comparison.popular().drop("name").row(0) == ("star", 9000, 0, 1, None)
    assert comparison.hidden().select("user", "popularity_rank", "influence_rank").row(0) == ("gem", 15, 1)
    assert comparison.passive().select("user", "user_rate").row(0) == ("bot", 1 / 10)  # u0 has 10 items


def test_rates_list_both_ends_of_a_follow():
    rates = Comparison(scorer_of(town())).rates().drop("name")
    assert rates.rows() == [("u0", 1 / 10, None), ("bot", None, 1 / 10)]


def test_names_stay_text_in_the_plot():
    assert "&lt;b&gt;gem" in plot_comparison(Comparison(scorer_of(town()))).data[0].text


def test_what_is_missing_is_named():
    scorer = scorer_of([event | {"followers": None} for event in town()[:-1]])
    assert "baseline.followers" not in Comparison(scorer).agreement()["second"]
    with pytest.raises(InputError, match=r"baseline\.followers ranks nobody"):
        Comparison(scorer).popular()
    with pytest.raises(InputError, match="need follows"):
        Comparison(scorer).rates()
    with pytest.raises(SettingsError, match="two or more"):
        Comparison(scorer, ["ip.influence"]).agreement()
    with pytest.raises(InputError, match="no two rankings"):
        Comparison(scorer_of([])).agreement()
