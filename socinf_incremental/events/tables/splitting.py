"""Delimited text to rows of cells. A broken row costs only itself."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

_JOINER = "\x1f"
_SCHEMA = {
    "line": pl.String,
    "place": pl.Int64,
    "last_place": pl.Int64,
    "fault": pl.String,
    "hashed": pl.Boolean,
}


def split_rows(texts: Iterable[str], delimiter: str, done: int, limit: int) -> Iterator[pl.DataFrame]:
    """`texts` hold whole lines, from line `done` + 1.

    Each row has its `cells`, its first and last line (`place`, `last_place`), its `fault`, whether it starts
    with # (`hashed`) and whether the input ended before its line did (`unfinished`).
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limit))
    held = ""  # lines of a row whose quote is still open
    for text in chain(texts, [None]):
        is_last = text is None
        text = held + (text or "")
        if not text:
            continue
        if '"' in text:
            rows, held = _quoted_rows(text, delimiter, done, 0 if is_last else limit)
            separator = _JOINER
        else:
            rows, separator = _plain_rows(text, delimiter, done), delimiter
        if len(rows):
            done = rows["last_place"][-1]
            line = pl.col("line")
            too_long = pl.when(line.str.len_bytes() > limit).then(
                pl.lit(f"the row is over {limit / 2**20:g} MiB")
            )
            yield rows.filter(line.str.strip_chars(separator + " \t") != "").with_columns(
                cells=line.str.split(separator),
                fault=pl.coalesce(too_long, "fault"),
                unfinished=(pl.col("last_place") == done) & (not text.endswith("\n")),
            )


def _plain_rows(text: str, delimiter: str, done: int) -> pl.DataFrame:
    text = text.replace("\r\n", "\n").removesuffix("\n")
    if delimiter == " " and ("\t" in text or "  " in text):
        text = re.sub(r"[ \t]+", " ", text)
    lines = pl.Series("line", [text]).str.split("\n")[0]
    place = pl.int_range(done + 1, done + 1 + len(lines))
    return pl.DataFrame({"line": lines.str.strip_chars(" \r")}).with_columns(
        place=place,
        last_place=place,
        fault=pl.lit(None, pl.String),
        hashed=pl.col("line").str.starts_with("#"),
    )


def _quoted_rows(text: str, delimiter: str, done: int, may_hold: int) -> tuple[pl.DataFrame, str]:
    """The rows that are complete, and the lines of one that may go on in the next text."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text.replace(_JOINER, " "))
    rows = []
    first = at = 0  # the row's first line, and the next line to read
    suspect = (
        0  # lines before this were swallowed by a stray quote. Letting each span again would be quadratic
    )

    def pending() -> Iterator[str]:
        nonlocal at
        while at < len(lines):
            at += 1
            yield lines[at - 1]
        at += 1  # the reader asked for more than there is

    # With skipinitialspace, a space before a quote is allowed and a run of spaces is one delimiter.
    dialect = csv.reader([], delimiter=delimiter, strict=True, skipinitialspace=True).dialect
    reader = csv.reader(pending(), dialect)
    while (first := at) < len(lines):
        hashed, fault = lines[first].startswith("#"), None
        try:
            # A comment's quote opens nothing.
            alone = hashed or first < suspect
            cells = next(csv.reader([lines[first]], dialect) if alone else reader)
            at += alone
        except csv.Error:
            if at > len(lines) and sum(map(len, lines[first:])) <= may_hold:
                break
            suspect, at = max(suspect, at - 1), first + 1
            reader = csv.reader(pending(), dialect)
            cells = lines[first].rstrip("\r\n").split(delimiter)
            if delimiter != "\t":  # most TSV does not quote, so there a quote is just a character
                fault = "the row's quotes don't match"
        rows.append((_JOINER.join(cells), done + first + 1, done + at, fault, hashed))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row"), "".join(lines[first:])
