"""CSV, TSV and whitespace-separated text, including SNAP's activity logs."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import polars as pl

from ...errors import InputError
from ..options import ReadOptions
from ..parsed import Parsed
from ..streams import whole_lines
from .layout import Layout, by_header, given_columns, is_header, make_layout, no_header
from .rows import read_rows
from .splitting import split_rows

_DELIMITERS = {"auto": "\t,;| ", "csv": ",;", "tsv": "\t", "snap": "\t "}
_SNAP_ACTIVITY = ["user", "target_user", "time", "type"]
_MISSING = ["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "<NA>", "NaT"]
_FREE_TEXT = ("text", "target_text", "topics")
_SAMPLE_LINES = 12


class _Start(NamedTuple):
    delimiter: str
    header: list[str]
    first_row: list[str]
    lines: int  # before the first row


def read_delimited(
    blocks: Iterator[bytes], source: str, options: ReadOptions, start: int, limit: int
) -> Iterator[Parsed]:
    head = next(blocks)
    blocks = chain([head], blocks)
    if b"\n" not in head:  # Excel for Mac ends lines with CR alone
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    texts = (block.decode(errors="replace") for block in whole_lines(blocks, limit))
    comment, lines_done = "", 0
    for text in texts:
        lines = text.removesuffix("\n").split("\n")
        for number, line in enumerate(lines):
            if line.startswith("#"):
                comment = line if line.strip("#\r ") else comment
            elif line.strip(",;\t\r "):
                found = _find_start(lines[number : number + _SAMPLE_LINES], comment, source, options)
                layout = make_layout(found.header, found.first_row, source, options)
                skipped = number + found.lines
                rest = chain(["".join(text.split("\n", skipped)[skipped:])], texts)
                frames = split_rows(rest, found.delimiter, lines_done + skipped, limit)
                named = (_name_cells(frame, found, layout) for frame in frames)
                yield from read_rows(named, layout, source, options, start)
                return
        lines_done += len(lines)


def _find_start(lines: list[str], comment: str, source: str, options: ReadOptions) -> _Start:
    if options.input_format == "snap":
        return _Start(" ", _SNAP_ACTIVITY, [], 0)
    delimiters = _DELIMITERS[options.input_format]
    for delimiter in delimiters:
        for number, line in enumerate(lines):
            row = _cells(line, delimiter)
            if is_header(row, options) and not (delimiter == " " and re.search("[,;]", line)):
                return _Start(delimiter, row, _cells("".join(lines[number + 1 :][:1]), delimiter), number + 1)
            if sum(map(bool, row)) > 1 and not line.startswith("#"):
                break  # not a title
    # Most lines decide, since the first may be a broken one.
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    delimiter = next(
        (d for d in delimiters if 2 * sum(d in line for line in lines) > len(lines)), delimiters[0]
    )
    rows = [_cells(line, delimiter) for line in lines]
    given = given_columns(options)
    fitting = sum(len(row) >= len(given) and not any(row[len(given) :]) for row in rows)
    if given and 2 * fitting >= len(rows):
        return _Start(delimiter, given, rows[0], int(_has_names(rows, options)))
    if any(len(row) == 4 and row[3] in ("RT", "RE", "MT") for row in rows):
        return _Start(delimiter, _SNAP_ACTIVITY, rows[0], 0)
    for header in (_cells(comment.lstrip("#"), delimiter), comment.lstrip("#").split()):  # as SNAP writes it
        if len(header) == len(rows[0]) and is_header(header, options):
            return _Start(delimiter, header, rows[0], 0)
    if given:
        raise InputError(
            f"--columns names {len(given)} columns, but {source} has {len(rows[0])}. "
            "Name each, with _ for one to skip."
        )
    raise no_header(rows[0], source)


def _has_names(rows: list[list[str]], options: ReadOptions) -> bool:
    """Whether the first row is a header, though one that could not stand alone."""
    first, rest = "".join(rows[0]), "".join(chain.from_iterable(rows[1:]))
    if 2 * len(by_header(rows[0], options)) >= len(rows[0]):
        return True
    return not re.search(r"\d", first) and bool(re.fullmatch(r"[-+.\d]+", rest))


def _cells(line: str, delimiter: str) -> list[str]:
    line = line[:65_536].replace("\r", "")
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _name_cells(frame: pl.DataFrame, found: _Start, layout: Layout) -> pl.DataFrame:
    cells, width = pl.col("cells"), len(found.header)
    count = cells.list.len()
    is_comment = pl.col("hashed")
    if any(layout.columns.get(field) == 0 for field in _FREE_TEXT):
        is_comment &= count != width  # a row may start with a hashtag
    # Files that were joined end to end repeat the header.
    is_header_again = pl.all_horizontal(
        cells.list.get(position, null_on_oob=True).eq_missing(found.header[position])
        for position in islice(layout.columns.values(), 2)
    )
    frame = frame.filter(~is_comment & ~is_header_again)
    wrong_width = pl.col("unfinished") & (count < width)
    if (frame["cells"].list.len() > width).any():
        wrong_width |= cells.list.slice(width).list.join("").str.strip_chars() != ""
    fault = pl.when(wrong_width).then(pl.format(f"the row has {{}} cells, not {width}", count))
    # Where a user must be given, NA is somebody's name.
    literal = ("user", "text", "target_text", *(() if "target_id" in layout.columns else ("target_user",)))
    fields = {field: cells.list.get(position, null_on_oob=True) for field, position in layout.columns.items()}
    fields |= {
        field: pl.when(~cell.is_in(_MISSING)).then(cell)
        for field, cell in fields.items()
        if field not in literal
    }
    # The writer of a last line with no end may yet finish it.
    last_place = pl.when("unfinished").then(pl.col("place") - 1).otherwise("last_place")
    return frame.select("place", last_place=last_place, fault=pl.coalesce("fault", fault), **fields)
