"""Parquet files, and polars, pandas and Arrow tables."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from ...errors import InputError
from ..options import ReadOptions
from ..parsed import Parsed
from .layout import Layout, given_columns, is_header, make_layout
from .rows import read_rows

_AT_ONCE = 50_000


def read_parquet(path: str, options: ReadOptions, start: int) -> Iterator[Parsed]:
    if not os.path.isfile(path):
        raise InputError("Parquet can't be read from a pipe. Give the file's name.")
    try:
        table = pl.scan_parquet(os.path.abspath(path), glob=False, hive_partitioning=False)
        rows, size = table.select(pl.len()).collect().item(), os.path.getsize(path)
        for parsed in read_table(table, path, options, start):
            parsed.bytes_read = size * parsed.position // rows
            yield parsed
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"can't read {path} as Parquet: {str(error).splitlines()[0]}") from None


def read_table(table: Any, source: str, options: ReadOptions, start: int = 0) -> Iterator[Parsed]:
    is_pandas = type(table).__module__.startswith("pandas")
    if is_pandas:
        table = table.reset_index([name for name in table.index.names if name and name not in table])
        header = list(map(str, table.columns))
        first_row = table.iloc[0].tolist() if len(table) else []
    else:
        table = table if isinstance(table, pl.LazyFrame) else pl.DataFrame(table).lazy()
        header = table.collect_schema().names()
        first_row = next(table.head(1).collect().iter_rows(), ())
    if not first_row:
        return
    named = header
    if not is_header(header, options) and len(given_columns(options)) == len(header):
        named = given_columns(options)
    layout = make_layout(named, list(map(str, first_row)), source, options)
    if is_pandas:
        frames = _from_pandas(table, layout)
    else:
        wanted = table.select(pl.nth(position).alias(field) for field, position in layout.columns.items())
        frames = wanted.collect_batches(chunk_size=_AT_ONCE)
    try:
        yield from read_rows(_numbered(frames), layout, source, options, start)
    except (pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError) as error:  # structs, binary
        raise InputError(f"{source} has a column of the wrong type: {str(error).splitlines()[0]}") from None


def _numbered(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    done = 0
    for frame in frames:
        numbered = frame.with_row_index("place", done + 1)
        yield numbered.with_columns(last_place="place", fault=pl.lit(None, pl.String))
        done += len(frame)


def _from_pandas(table: Any, layout: Layout) -> Iterator[pl.DataFrame]:
    for first in range(0, len(table), _AT_ONCE):
        some = table.iloc[first : first + _AT_ONCE]
        yield pl.DataFrame(
            {field: _column(some.iloc[:, position]) for field, position in layout.columns.items()}
        )


def _column(column: Any) -> pl.Series:
    try:
        if column.dtype != object:  # Arrow would turn a mix of integers and floats into floats
            return pl.Series(column)
    except ImportError:  # without pyarrow
        pass
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pl.Series([None if missing else _as_text(cell) for cell, missing in cells], dtype=pl.String)


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.encode(errors="surrogatepass").decode(errors="replace")
    if isinstance(cell, Iterable):
        return json.dumps(list(map(str, cell)))
    return str(cell)
