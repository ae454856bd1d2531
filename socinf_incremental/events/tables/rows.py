"""Rows to events. They are written as native JSON, so that they are checked exactly as JSON records are."""

from collections.abc import Iterable, Iterator
from io import BytesIO

import polars as pl

from ..event import UNTIMED
from ..options import MAX_RECORD_BYTES, ReadOptions
from ..parsed import Parsed
from ..records import JsonReader
from . import cells
from .dates import DayOrder, native_times, refuse_day_numbers
from .layout import Layout

_MAX_HELD_BYTES = 256 * 2**20  # of rows that wait for a date that shows the order of day and month


def read_rows(
    frames: Iterable[pl.DataFrame], layout: Layout, source: str, options: ReadOptions, start: int = 0
) -> Iterator[Parsed]:
    """Each frame has the layout's fields, and each row's `place`, `last_place` and `fault`."""
    reader = JsonReader(ReadOptions(input_format="native"), MAX_RECORD_BYTES)
    days = DayOrder(options.date_order)
    held: list[pl.DataFrame] = []
    for number, frame in enumerate(frames):
        frame = _with_one_time(frame)
        if number == 0:
            refuse_day_numbers(frame["time"], source)
        days.observe(frame["time"], frame["place"])
        held.append(frame.filter(pl.col("place") > start))
        if days.doubt is None:
            yield from (_to_events(each, layout, days, reader, source) for each in held if len(each))
            held.clear()
        elif sum(each.estimated_size() for each in held) > _MAX_HELD_BYTES:
            break
    if held:
        raise days.error(source)


def _with_one_time(frame: pl.DataFrame) -> pl.DataFrame:
    if "time" not in frame:
        return frame.with_columns(time=pl.lit(UNTIMED))
    if frame["time"].dtype.is_numeric() or frame["time"].dtype in (pl.Datetime, pl.Date):
        return frame
    time = cells.trimmed(pl.col("time"))
    if "date" in frame:
        dated = pl.concat_str(cells.trimmed(pl.col("date")), time, separator=" ")
        time = pl.when(time.str.contains(r"^\d\d?:\d\d")).then(dated).otherwise(time)
    return frame.with_columns(time=time)


def _to_events(
    frame: pl.DataFrame, layout: Layout, days: DayOrder, reader: JsonReader, source: str
) -> Parsed:
    if "type" not in frame:
        frame = frame.with_columns(type=cells.NO_FAULT)
    fields = [name for name in frame.columns if name not in ("place", "last_place", "fault", "date")]
    converted = {name: _convert(name, frame[name], layout, days) for name in fields}
    rows = frame.select(
        "place",
        *(values.alias(name) for name, (values, _) in converted.items()),
        fault=pl.coalesce("fault", *(why for _, why in converted.values())),
    )
    parsed = Parsed(source)
    for place, reason in rows.filter(pl.col("fault").is_not_null()).select("place", "fault").iter_rows():
        parsed.reject(place, reason)
    rows = _with_mentions(rows.filter(pl.col("fault").is_null()).drop("fault"))
    if "sign" in rows:
        rows, parsed.ignored = _without_neutral_ratings(rows)
    if len(rows):
        lines = BytesIO()
        rows.drop("place").write_ndjson(lines)
        block = lines.getvalue()
        if rows["time"].has_nulls():  # a column has one type, so it can't hold this word beside numbers
            block = block.replace(b'"time":null', b'"time":"%s"' % UNTIMED.encode())
        parsed.absorb(reader.lines(block, source, rows["place"].to_list()))
    parsed.position = frame["last_place"][-1]
    return parsed


def _convert(field: str, column: pl.Series, layout: Layout, days: DayOrder) -> cells.Converted:
    match field:
        case "user" | "id" | "target_user" | "target_id":
            return cells.ids(field, column)
        case "type":
            return cells.types(layout.default_type, column)
        case "time":
            return _times(column, days)
        case "sign":
            return cells.signs(column)
        case "sentiment" | "target_sentiment":
            return cells.numbers(field, column)
        case "followers" | "target_followers":
            return cells.counts(field)
        case "topics" | "urls" | "mentions":
            single_words = layout.names[layout.columns[field]].startswith("hashtag")
            return cells.lists(field, column, "mentions" if single_words else field)
    return cells.trimmed(pl.col(field)), cells.NO_FAULT


def _times(column: pl.Series, days: DayOrder) -> cells.Converted:
    timed = column.replace(UNTIMED, None) if column.dtype == pl.String else column
    times = native_times(timed, days.order)
    if not times.has_nulls():
        return pl.lit(times), cells.NO_FAULT
    unread = pl.lit(times.is_null() & timed.is_not_null())
    order = f" in the order {days.order}" if days.order else ""
    return pl.lit(times), pl.coalesce(
        pl.when(pl.col("time").is_null()).then(pl.lit("time is missing")),
        cells.fault(
            unread, "time", f"is not a date{order} or an exact epoch number. Write it like 2024-01-31 09:30"
        ),
    )


def _with_mentions(rows: pl.DataFrame) -> pl.DataFrame:
    """A row of type mention is a tweet that mentions its target."""
    is_mention = pl.col("type") == "mention"
    if "target_user" in rows and rows.select(is_mention.any()).item():
        target = pl.col("target_user")
        others = pl.col("mentions") if "mentions" in rows else None
        rows = rows.with_columns(
            mentions=pl.when(is_mention).then(pl.concat_list(target.cast(pl.String))).otherwise(others),
            target_user=pl.when(~is_mention).then(target),
        )
    return rows.with_columns(pl.col("type").replace("mention", "tweet"))


def _without_neutral_ratings(rows: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """A rating of 0 is no sign. With no words to give it one, the row would count as agreement."""
    silent = [pl.col(name).is_null() for name in ("text", "sentiment") if name in rows]
    neutral = pl.all_horizontal(pl.col("sign").eq_missing(0), pl.col("type") == "comment", *silent)
    kept = rows.filter(~neutral).with_columns(pl.col("sign").replace(0, None))
    return kept, len(rows) - len(kept)
