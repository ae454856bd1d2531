import pytest

from socinf_incremental.events.text.caching import Memo
from socinf_incremental.events.text.urls import normal_url
from tests.support.text import analysed


@pytest.mark.parametrize(
    ("text", "topics"),
    [
        ("#Tram, (#tram_2) and #Straße.", ["tram", "tram_2", "strasse"]),
        ("#हिन्दी #สวัสดี #தமிழ் #می\u200cخواهم", ["हिन्दी", "สวัสดี", "தமிழ்", "می\u200cخواهم"]),
        ("今日は＃天気、#ラーメン。#한국어", ["天気", "ラーメン", "한국어"]),
        ("＃ＴＲＡＭ #cafe\u0301 #col·legi #tram❤️", ["tram", "café", "col·legi", "tram"]),
        ("#tram/#bus #2030plan", ["tram", "bus", "2030plan"]),
        ("it&#39;s &#x27; &amp;#x200B; C#sharp #1 # #️⃣go", []),
        ("https://a.example/#top https://a.example/?q=(#x) a.example/#top www.a.example#top", []),
    ],
)
def test_hashtags(text, topics):
    assert analysed(text).topics == topics


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        (".@bo, @cy_2: hi ＠di -@eve", ["bo", "cy_2", "di", "eve"]),
        ("@Bo @bo @BO", ["Bo"]),
        ("@ADA @Ada_Lee", []),
        ("write to bo@mail.example or see https://social.example/@cy at 5 @ home", []),
        ("@bo.bsky.social. @bo-2.example.org", ["bo.bsky.social", "bo-2.example.org"]),
        ("@bo@one.example @bo@two.example", ["bo@one.example", "bo@two.example"]),
        ("ask @bo.Then @cy-style @di's", ["bo", "cy", "di"]),
        ("@boさん @田中 会議@東京 @zoë", ["bo", "田中", "zoë"]),
    ],
)
def test_mentions(text, mentions):
    assert analysed(text, name="ada_lee").mentions == mentions


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("see https://a.example/x, or (http://b.example/y).", ["https://a.example/x", "http://b.example/y"]),
        ("(https://a.example/Tram_(line))!", ["https://a.example/Tram_(line)"]),
        ("見てhttps://a.example/x。次 <www.b.example>", ["https://a.example/x", "https://www.b.example/"]),
        ("https://a.example/x👍 awww.nice and/or", ["https://a.example/x"]),
        ("cut short https://a.exa…", []),
    ],
)
def test_links(text, urls):
    assert analysed(text).urls == urls


@pytest.mark.parametrize(
    ("url", "normal"),
    [
        ("HTTPS://A.Example:443?utm_source=x&fbclid=1#top", "https://a.example/"),
        (
            "http://a.example/Path?id=7&amp;UTM_Medium=x&s=tram&at_time=2",
            "http://a.example/Path?id=7&s=tram&at_time=2",
        ),
        ("https://x.com/ada/status/1?s=20&t=abc", "https://x.com/ada/status/1"),
        ("https://www.youtube.com/watch?v=a&si=b", "https://www.youtube.com/watch?v=a"),
        ("http://[broken/x#y", "http://[broken/x"),
        ("item-7", "item-7"),
    ],
)
def test_normal_url(url, normal):
    assert normal_url(url) == normal == normal_url(normal)
    assert analysed(urls=[url]).urls == [normal]


@pytest.mark.parametrize(
    ("type", "topics", "urls"),
    [
        ("retweet", ["own", "theirs"], ["http://own.example/", "http://theirs.example/"]),
        ("comment", ["own", "theirs"], ["http://own.example/"]),
        ("tweet", ["own"], ["http://own.example/"]),
    ],
)
def test_what_the_answered_text_supplies(type, topics, urls):
    event = analysed("#own http://own.example @bo", type, target_text="#theirs http://theirs.example @cy")
    assert (event.topics, event.urls, event.mentions) == (topics, urls, ["bo"])


def test_given_lists_stand_even_when_empty():
    event = analysed("#own http://own.example @bo", topics=["#Ｔram", 2030], urls=[], mentions=[])
    assert (event.topics, event.urls, event.mentions) == (["tram", "2030"], [], [])


@pytest.mark.parametrize("signs", ["stance", "similarity"])
@pytest.mark.parametrize("unit", ["a.", "@a", "@a-", "#_", "http://)", "a-/", "\u0301\u0316", "not good 😡 "])
def test_a_long_awkward_text_is_analysed(unit, signs):
    """Anything quadratic would take hours here."""
    text = "#tram #a" + unit * (2**19 // len(unit))
    settings = {"keywords": {"line": ["tram", "a a"]}, "track": ["bus", "@bo"], "casino.signs": signs}
    assert {"tram", "line"} <= set(analysed(text, "comment", settings).topics)


def test_a_memo_stays_within_its_size():
    memo = Memo(str.upper, max_characters=10_000)
    assert [memo[f"key {n}"] for n in range(1000)] == [f"KEY {n}" for n in range(1000)]
    assert len(memo) < 100
