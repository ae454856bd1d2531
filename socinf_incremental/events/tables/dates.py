"""Times as people export them, to the epoch numbers of the native format."""

import re
from contextlib import suppress
from datetime import date

import polars as pl

from ...errors import InputError
from ..options import DateOrder

_EPOCH = r"^-?(?:\d+(?:[.,]\d+)?|\d\.\d{9,}e\+?\d+)$"
_GROUPED_DIGITS = r"^\d{1,3}(?:[,.'\s]\d{3}){3,}$"
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:t?(\d\d)(\d\d)(\d\d)(z?))?$"
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_CLOCK = (
    r"(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?\s*(?:(?<half>[ap])\.?m\b\.?)?\s*"
    rf"(?:(?<zone>{'|'.join(_ZONES)})\b)?\s*(?:(?<east>[+-])(?<zone_hour>\d\d?):?(?<zone_minute>\d\d)?\b)?"
    r"(?:\s*\([a-z ]+\))?"
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_FILLER = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|t|at|of|st|nd|rd|th")
_DAY_AND_MONTH = r"^(?:[a-zA-Z]{3,9},? )?(?<first>\d\d?)[/-](?<second>\d\d?)[/-]\d\d"
_LAST_SECOND = 1e11 - 1  # a greater number would be read as milliseconds


class DayOrder:
    """Whether 01/02/2024 is in February or January: as the user says, or as other rows of the table show."""

    def __init__(self, given: DateOrder | None) -> None:
        self.order = given
        self.doubt: tuple[int, str] | None = None  # the first place and value that could be either

    def observe(self, times: pl.Series, places: pl.Series) -> None:
        if self.order or times.dtype != pl.String or not times.str.contains(_DAY_AND_MONTH).any():
            return
        first, second = times.str.extract_groups(_DAY_AND_MONTH).struct.unnest().cast(pl.Int32, strict=False)
        day_first = (first.is_between(13, 31) & (second <= 12)).any()
        if day_first != (second.is_between(13, 31) & (first <= 12)).any():
            self.order, self.doubt = "dmy" if day_first else "mdy", None
        elif self.doubt is None and len(rows := (first != second).arg_true()):
            self.doubt = places[rows[0]], times[rows[0]]

    def error(self, source: str) -> InputError:
        place, value = self.doubt or (0, "")
        return InputError(
            f"{source}:{place}: can't tell the day from the month in {value!r:.60}. "
            "Give --date-order dmy or --date-order mdy."
        )


def refuse_day_numbers(times: pl.Series, source: str) -> None:
    """Spreadsheets count days from 1900. As epoch seconds, all would fall on the first day of 1970."""
    numbers = pl.select(_number(pl.lit(times).cast(pl.String))).to_series()
    if numbers.null_count() < len(numbers) and numbers.is_between(36_526, 55_000).all():
        raise InputError(
            f"{source} has times like {numbers.drop_nulls()[0]}, which are a spreadsheet's day numbers. "
            "Format that column as dates and export it again."
        )


def native_times(times: pl.Series, order: DateOrder | None) -> pl.Series:
    """Epoch numbers, with null where a time can't be read."""
    if times.dtype.is_integer():
        return times
    if times.dtype.is_numeric():
        return times.cast(pl.Float64).fill_nan(None)
    if times.dtype in (pl.Datetime, pl.Date):
        return (times.dt.epoch("ms") / 1000).clip(upper_bound=_LAST_SECOND)
    times = times.cast(pl.String)
    if times.str.contains(r"^(?:\d{9,13}|\d{15,18})$").all():
        return times.cast(pl.Int64, strict=False)
    text = pl.col("time")
    table = pl.DataFrame({"time": times.str.to_lowercase()}).with_columns(
        pl.when(text.str.contains(_GROUPED_DIGITS))
        .then(text.str.replace_all(r"\D", ""))
        .otherwise(text.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6").str.strip_suffix(" ::"))
    )
    table = table.select(
        epoch=pl.when(text.str.contains(_EPOCH)).then(_number(text)),
        day=pl.when(~text.str.contains(_EPOCH)).then(text.str.replace(_CLOCK, " ")),
        clock=text.str.extract_groups(_CLOCK),
    ).unnest("clock")
    midnights = {day: _midnight(day, order) for day in table["day"].drop_nulls().unique()}
    midnight = pl.col("day").replace_strict(midnights, default=None, return_dtype=pl.Float64)
    return table.select(
        pl.coalesce("epoch", (midnight + _since_midnight()).clip(upper_bound=_LAST_SECOND))
    ).to_series()


def _number(text: pl.Expr) -> pl.Expr:
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _since_midnight() -> pl.Expr:
    hour, minute, second, zone_hour, zone_minute = (
        _number(pl.col(name)).fill_null(0)
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = pl.col("half")
    valid = (
        (hour <= pl.when(half.is_null()).then(23).otherwise(12))
        & (minute < 60)
        & (second < 61)
        & (zone_hour < 24)
    )
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    offset = (zone_hour * 60 + zone_minute) * pl.when(pl.col("east") == "-").then(-60).otherwise(60)
    offset += pl.col("zone").replace_strict(_ZONES, default=0) * 3600
    return pl.when(valid).then(hour * 3600 + minute * 60 + second - offset)


def _midnight(day: str, order: DateOrder | None) -> float | None:
    """The start of a day, in epoch seconds. A table has few distinct days, so this need not be fast."""
    numbers = re.findall(r"\d+", day)
    words = [word for word in re.findall(r"[^\W\d_]+", day) if not _FILLER.fullmatch(word)]
    months = [
        str(n) for word in words for n, name in enumerate(_MONTHS, 1) if name.startswith(word) and word[2:]
    ]
    if len(months) != len(words) or len(months) > 1 or len(numbers) + len(months) != 3:
        return None
    if len(numbers[0]) == 4:
        year, month, day_of_month = numbers[:1] + months + numbers[1:]
    elif months:
        month, day_of_month, year = months + numbers
    elif order is None and "." not in day and int(numbers[0][:4]) != int(numbers[1][:4]):
        return None
    else:
        day_of_month, month, year = numbers  # with dots, the day comes first everywhere
        if order == "mdy":
            day_of_month, month = month, day_of_month
    with suppress(ValueError, OverflowError):
        if len(year) in (2, 4):
            full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
            return (date(full_year, int(month), int(day_of_month)) - date(1970, 1, 1)).days * 86_400.0
    return None
