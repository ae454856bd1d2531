import csv
import io
import json

import pytest
from rich.cells import cell_len

from socinf_incremental.messages import Entry, RankingMessage, SolverReport
from socinf_stream.cli.output import RankingWriter, write_rows

NAMES = ["\x1b[2Jwiped", "two\nlines", "\u202edetrevni", "\x9b31m", "[red]markup[/red]"]


def message(entries, **fields):
    usual = {
        "ranking": "casino.influence",
        "topic": None,
        "solver": SolverReport(True, 3, True),
        "lowest": [],
    }
    tick = {"sequence": 1, "as_of": None, "window_hours": None, "window_full": False, "caught_up": True}
    return RankingMessage(entries=entries, users=50, edges=70, **(usual | tick | fields))


def entries_named(names):
    return [Entry(rank, name, name, 1 / rank, 50.0, None) for rank, name in enumerate(names, 1)]


@pytest.mark.parametrize("output_format", ["table", "csv"])
def test_text_cannot_steer_a_terminal(capsys, output_format):
    RankingWriter(output_format).write([message(entries_named(NAMES), topic=NAMES[0])])
    write_rows(output_format, ["name"], [[name] for name in NAMES], title=NAMES[0])
    out = capsys.readouterr().out
    assert all(line.isprintable() for line in out.split("\n"))
    assert "two\\u000alines" in out and "[red]markup[/red]" in out


@pytest.mark.parametrize("terminal", [False, True])
def test_json_keeps_text_exactly(capsys, monkeypatch, terminal):
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    RankingWriter("jsonl").write([message(entries_named(NAMES))])
    out = capsys.readouterr().out
    assert [entry["name"] for entry in json.loads(out)["entries"]] == NAMES
    assert out.strip().isprintable() == terminal


def test_csv_holds_no_formula_and_numbers_stay_numbers(capsys):
    texts = ["=1+1", "+1", "-1", "@sum(a1)", " =1", 'plain, "quoted"']
    write_rows("csv", ["text", "score"], [[text, -0.1234567890123] for text in texts])
    _, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert [text for text, _ in rows] == [*(f"'{text}" for text in texts[:-1]), texts[-1]]
    assert {score for _, score in rows} == {"-0.1234567890123"}


def test_columns_line_up_in_wide_scripts(capsys):
    write_rows("table", ["user", "posts"], [["東京の人", 1], ["ada", 12345], ["e\u0301", None]])
    assert len({cell_len(line) for line in capsys.readouterr().out.splitlines() if line}) == 1


def test_a_table_shows_the_most_opposed_and_a_solver_that_gave_up(capsys):
    opposed = Entry(50, "9", "grump", -0.4, 2.0, None)
    gave_up = message(entries_named("ab"), lowest=[opposed], solver=SolverReport(False, 999, False))
    RankingWriter("table").write([gave_up])
    out = capsys.readouterr().out
    assert "did not converge" in out
    assert out.split()[-5:] == ["…", "50", "@grump", "9", "-0.400000"]
