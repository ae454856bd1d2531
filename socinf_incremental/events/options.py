"""How to read an input, where its shape does not say."""

from typing import Literal, get_args

from msgspec import Struct

from ..errors import SettingsError
from .event import KINDS

InputFormat = Literal[
    "auto", "native", "twitter-v1", "twitter-v2", "bluesky", "mastodon", "snap", "csv", "tsv", "parquet"
]
DateOrder = Literal["dmy", "mdy"]

INPUT_FORMATS: tuple[str, ...] = get_args(InputFormat)
DATE_ORDERS: tuple[str, ...] = get_args(DateOrder)
ROW_TYPES = (*KINDS, "mention")
MAX_RECORD_BYTES = 16 * 2**20


class ReadOptions(Struct, frozen=True):
    input_format: InputFormat = "auto"
    columns: tuple[str, ...] = ()  # a table's columns, in order; "_" skips one
    type: str | None = None  # of rows that have none
    date_order: DateOrder | None = None  # settles 01/02/2024
    encoding: str | None = None  # of files that are not in UTF-8

    def __post_init__(self) -> None:
        for flag, value, choices in (
            ("--input-format", self.input_format, INPUT_FORMATS),
            ("--type", self.type, ROW_TYPES),
            ("--date-order", self.date_order, DATE_ORDERS),
        ):
            if value is not None and value not in choices:
                raise SettingsError(f"{flag} can't be {value!r}. Choose from {', '.join(choices)}.")
        if isinstance(self.columns, str):
            raise SettingsError("columns is a tuple of names, such as ('user', 'target_user', 'time').")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise SettingsError(f"there is no --encoding {self.encoding!r}. Try cp1252 or utf-16.") from None
