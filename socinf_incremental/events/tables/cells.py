"""A table's cells as native values. Each conversion gives the values, and each row's fault."""

import re

import msgspec
import polars as pl

from ..formats.native import type_meant

Converted = tuple[pl.Expr, pl.Expr]

_SIGN_WORDS = {
    **dict.fromkeys(("+", "positive", "pos", "trust", "friend", "agree"), "1"),
    **dict.fromkeys(("-", "negative", "neg", "distrust", "foe", "disagree"), "-1"),
    "neutral": "0",
}
# Scientific notation, or a float too long to have been exact.
_ROUNDED = r"^(?:\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|\d{16,}\.0+)$"
_JOINER = "\x1f"
_LIST_SEPARATORS = {
    "topics": re.compile(r"[,;|]|\s+(?=[#＃])"),  # a topic may be a phrase
    "urls": re.compile(r"""[\s|]+|[,;](?=['"]?(?:https?://|www\.)|\s)"""),
    "mentions": re.compile(r"[\s,;|]+"),
}
NO_FAULT = pl.lit(None, pl.String)


def trimmed(cell: pl.Expr) -> pl.Expr:
    return blank_as_null(cell.cast(pl.String).str.strip_chars())


def blank_as_null(cell: pl.Expr) -> pl.Expr:
    return pl.when(cell != "").then(cell)


def fault(when: pl.Expr, field: str, what: str) -> pl.Expr:
    shown = pl.col(field).cast(pl.String).str.head(60)
    return pl.when(when).then(pl.concat_str(pl.lit(f"{field} '"), shown, pl.lit(f"' {what}")))


def ids(field: str, column: pl.Series) -> Converted:
    cell = pl.col(field)
    if column.dtype.is_integer():
        return cell, NO_FAULT
    if column.dtype.is_float():  # what pandas makes of integers with a gap
        cell = cell.fill_nan(None)
        inexact = (cell.abs() >= (2**53 if column.dtype == pl.Float64 else 2**24)) | (cell != cell.floor())
        cause = "is a float, which can't hold an id exactly. Read ids as text, as with dtype=str"
        return cell.cast(pl.Int64, strict=False), fault(inexact, field, cause)
    cell = trimmed(cell)
    if not column.cast(pl.String).str.contains("[.+,=\ufffd]").any():
        return cell, NO_FAULT
    rounded = "was rounded by a spreadsheet or a float column, and its digits are lost. Export ids as text"
    return cell.str.replace(r'^(?:(\d+)\.0+|="(.*)")$', "$1$2"), pl.coalesce(
        fault(cell.str.contains(_ROUNDED), field, rounded),
        fault(
            cell.str.contains("\ufffd"),
            field,
            "is not valid UTF-8. Give the file's --encoding, such as cp1252",
        ),
    )


def types(default: str | None, column: pl.Series) -> Converted:
    # Gephi's Type column says only whether an edge is directed.
    words = column.cast(pl.String).drop_nulls().unique()
    meant = {word: type_meant(word) or word for word in words if word.strip().lower() not in ("", "directed")}
    kind = pl.col("type").cast(pl.String).replace_strict(meant, default=default, return_dtype=pl.String)
    return kind, pl.when(kind.is_null()).then(pl.lit("the row has no type. Give --type"))


def numbers(field: str, column: pl.Series) -> Converted:
    if column.dtype.is_numeric():
        return pl.col(field).cast(pl.Float64).fill_nan(None), NO_FAULT
    cell = trimmed(pl.col(field)).str.to_lowercase().str.replace_many([",", "−"], [".", "-"])
    number = cell.replace(_SIGN_WORDS).cast(pl.Float64, strict=False)
    return number.fill_nan(None), fault(cell.is_not_null() & number.is_null(), field, "is not a number")


def signs(column: pl.Series) -> Converted:
    number, why = numbers("sign", column)
    return number.sign().cast(pl.Int8), why


def counts(field: str) -> Converted:
    """A follower count is only a baseline's input, so an odd one is dropped and its row kept."""
    digits = trimmed(pl.col(field)).str.replace(r"\.0$", "").str.replace_all(r"[,.'\s](\d{3})", "$1")
    count = digits.cast(pl.Int32, strict=False)
    return pl.when(count >= 0).then(count), NO_FAULT


def lists(field: str, column: pl.Series, separator: str) -> Converted:
    if isinstance(column.dtype, pl.List | pl.Array):
        return pl.col(field).cast(pl.List(pl.String)).list.drop_nulls(), NO_FAULT
    spellings = column.cast(pl.String).drop_nulls().unique()
    joined = {cell: _JOINER.join(_items(cell.strip(), separator)) for cell in spellings if cell.strip()}
    items = pl.col(field).cast(pl.String).replace_strict(joined, default=None, return_dtype=pl.String)
    return items.str.split(_JOINER).list.filter(pl.element() != ""), NO_FAULT


def _items(cell: str, separator: str) -> list[str]:
    """Of a JSON list, a Python list, or items with separators between them."""
    if cell[0] + cell[-1] in ("[]", "{}"):
        try:
            return list(map(str, msgspec.json.decode(cell, type=list[str | int])))
        except msgspec.DecodeError:
            cell = cell[1:-1]
    return [item.strip(" '\"").removeprefix("@") for item in _LIST_SEPARATORS[separator].split(cell)]
