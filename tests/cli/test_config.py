"""Flags win over variables, which win over the file."""

import os
import subprocess

import pytest

from tests.support.command import AS_PROCESS, CONVERSATION, run, run_json


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "socinf.toml").write_text(text)
        return tmp_path / "socinf.toml"

    return write


def first(*words, **variables):
    return run_json("rank", CONVERSATION, *words, env=variables)[0]


def test_a_setting(config):
    file = config('window = "10h"\ntop = 2')
    assert first("--config", file)["window_hours"] == 10
    assert first("--config", file, SOCINF_WINDOW="20h")["window_hours"] == 20
    flagged = first("--window", "30h", SOCINF_CONFIG=str(file), SOCINF_WINDOW="20h")
    assert (flagged["window_hours"], len(flagged["entries"])) == (30, 2)


def test_a_setting_in_a_section(config):
    file = config("[ip]\nmin_items = 1000")
    assert first("--config", file)["users"] == 0
    assert first("--config", file, SOCINF_IP_MIN_ITEMS="1")["users"] > 0
    assert first("--set", "ip.min_items=1000", SOCINF_IP_MIN_ITEMS="1")["users"] == 0


@pytest.mark.parametrize("value", ["1001,1002", '["1001", "1002"]', "['1001','1002']", "[1001, 1002]"])
def test_a_list_may_be_spelled_as_in_the_file(value):
    expected = first("--exclude", "1001", "--exclude", "1002")
    assert first("--set", f"exclude={value}") == first(SOCINF_EXCLUDE=value) == expected != first()


def test_so_may_a_table_and_quoted_text():
    topic = ("--ranking", "casino.influence/rail")
    expected = first(*topic, "--set", "keywords.rail=tram,the", "--set", "casino.signs=similarity")
    spelled = first(
        *topic, "--set", 'keywords={"rail" = ["tram", "the"]}', SOCINF_CASINO_SIGNS='"similarity"'
    )
    assert spelled == expected and expected["users"] > 0
    assert "Write a list like" in run("rank", CONVERSATION, "--set", "exclude=[ada]", status=2).stderr


def test_an_option_that_is_no_setting(config):
    file = config("at = 2024-05-07T00:00:00Z\nranking = ['ur.influence']")
    from_file = first("--config", file)
    assert (from_file["as_of"], from_file["ranking"]) == ("2024-05-07T00:00:00Z", "ur.influence")
    assert first("--config", file, SOCINF_AT="2024-05-08")["as_of"] == "2024-05-08T00:00:00Z"
    assert (
        first("--config", file, "--at", "2024-05-09", SOCINF_AT="2024-05-08")["as_of"]
        == "2024-05-09T00:00:00Z"
    )


def test_one_file_serves_every_command(config):
    file = config('broker = "kafka:9092"\nevery = "1m"\n[replay]\nevery = "2d"\n[serve]\nwindow = "1h"')
    assert first("--config", file)["window_hours"] == 300
    ticks = run_json(
        "replay", CONVERSATION, "--config", file, "--ranking", "ur.influence", "--from", "2024-05-07"
    )
    assert [tick["as_of"][:10] for tick in ticks] == ["2024-05-07", "2024-05-09", "2024-05-11", "2024-05-11"]


@pytest.mark.parametrize(
    ("text", "says"),
    [('windw = "1h"', "Did you mean window?"), ("window = ", "can't read"), ('format = "xml"', "--format")],
)
def test_a_wrong_file_is_refused(config, text, says):
    assert says in run("rank", CONVERSATION, "--config", config(text), status=2).stderr


def test_the_address_that_kubernetes_puts_in_the_port_variable_is_no_port():
    def serve(port):
        words = [*AS_PROCESS, "serve"]
        return subprocess.run(words, env=os.environ | {"SOCINF_PORT": port}, capture_output=True).stderr

    assert b"give either" in serve("tcp://10.0.0.1:8080")
    assert b"--port" in serve("eighty")
