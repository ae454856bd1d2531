import json
import signal
import subprocess
from urllib.request import urlopen

from tests.support.command import AS_PROCESS, key_of, run, run_json


def test_without_a_terminal_it_tells_its_story_and_ends():
    result = run("demo", "--no-web")
    assert result.stdout.count("As of ") == 24
    assert all(words in result.stdout for words in ("quarrelling", "breaking out", "▲", "@tram_notes"))
    assert "\x1b" not in result.stdout and ", 0 rejected." in result.stderr


def test_the_rankings_find_what_the_simulation_planted():
    ticks = run_json("demo", "--no-web")
    first = {key_of(each): each for each in ticks if each["sequence"] == ticks[0]["sequence"]}
    last = {key_of(each): each for each in ticks if each["sequence"] == ticks[-1]["sequence"]}

    def roles(message, places):
        return {entry["user"][0] for entry in message["entries"][:places]}  # an id's first digit

    assert roles(first["ur.influence"], 3) == {"1"}  # celebrities
    assert "2" in roles(first["ip.influence"], 3)  # small but effective
    assert "3" in roles(first["ip.passivity"], 3)  # bots
    assert "casino.influence/outage" in last.keys() - first.keys()
    assert roles(last["casino.influence"], 1) == {"4"}  # the resident who broke the story
    assert last["casino.influence/tramline"]["lowest"][0]["score"] < 0


def test_it_serves_until_stopped():
    words = [
        *AS_PROCESS,
        "demo",
        "--port",
        "0",
        "--pause",
        "10m",
        "--format",
        "jsonl",
        "--ranking",
        "ip.influence",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            assert json.loads(process.stdout.readline())["entries"]
            assert json.load(urlopen(f"{url}/readyz"))["ok"]
            assert b"<html" in urlopen(url).read()
        finally:
            process.send_signal(signal.SIGINT)
        assert "accepted" in process.stderr.read() and process.wait() == 0
