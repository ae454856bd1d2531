"""From each source's file to rankings."""

import pytest

from tests.support.command import ROOT, key_of, run, run_json
from tests.support.records import lines, v1_tweet, v2_page, v2_post

EXAMPLES = ROOT / "examples"


def scores_by_person(*words):
    def person(entry):
        return (entry["name"] or entry["user"]).removeprefix("did:plc:").partition("@")[0]

    messages = run_json("rank", "--strict", *words)
    return {(key_of(each), person(entry)): entry["score"] for each in messages for entry in each["entries"]}


@pytest.mark.parametrize("name", ["twitter-v2.jsonl", "bluesky.jsonl", "mastodon.json"])
def test_one_conversation_gives_the_same_rankings_in_every_format(name):
    wanted = ["ip.influence", "ip.passivity", "ur.influence", "casino.influence", "casino.influence/tram"]
    flags = [f"--ranking={key}" for key in wanted]
    expected = scores_by_person(EXAMPLES / "twitter-v1.jsonl", *flags)
    assert {key for key, _ in expected} == set(wanted)
    found = scores_by_person(EXAMPLES / name, *flags)
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_person_mentioned_three_times_is_one_mention(tmp_path):
    def scores(text):
        posts = [v1_tweet(1, "ada", text), v1_tweet(2, "bram")]
        shares = [v1_tweet(3 + n, "dov", retweeted_status=post) for n, post in enumerate(posts)]
        (tmp_path / "tweets").write_bytes(lines(*posts, *shares))
        return scores_by_person(tmp_path / "tweets", "--ranking=ur.influence")

    assert scores("hi @cleo @cleo @cleo") == scores("hi @cleo") != scores("hi")


def test_a_page_saved_twice_counts_once(tmp_path):
    page = v2_page([v2_post(2, "bram", retweeted=1), v2_post(3, "cleo", replied_to=1)], [v2_post(1, "ada")])
    (tmp_path / "once").write_bytes(lines(page))
    (tmp_path / "twice").write_bytes(lines(page, page))
    assert scores_by_person(tmp_path / "twice") == scores_by_person(tmp_path / "once") != {}
    assert "2 duplicate" in run("rank", tmp_path / "twice").stderr


def test_an_untimed_list_counts_beside_a_timed_file_however_short_the_window():
    words = [EXAMPLES / "posts.csv", "--window=1m", "--ranking=ur.influence"]
    follows = [EXAMPLES / "follows.tsv", "--columns=user,target_user", "--type=follow"]
    assert {person for _, person in scores_by_person(*words)} == {"bram"}
    assert {person for _, person in scores_by_person(*words, *follows)} == {"ada", "bram", "cleo", "dov"}
