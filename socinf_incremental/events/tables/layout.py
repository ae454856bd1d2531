"""Which column of a table is which field of an event."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import InputError, SettingsError
from ..event import Event
from ..options import ReadOptions

# Besides each field's own name, best first. `date` goes with a `time` that holds only the clock.
_SYNONYMS = {
    "user": "userid authorid accountid fromuser fromuserid sourceuser sourceid fromid fromnodeid author "
    "follower followerid sender rater truster actor from src username screenname handle account source",
    "target_user": "targetuserid touser touserid toid tonodeid target to dst dest destination "
    "followee followeeid followed following recipient receiver ratee trustee "
    "inreplytouserid inreplytoaccountid",
    "time": "timestamp createdat datetime timestampms createdutc postedat publishedat "
    "created epoch unixtime ts date",
    "date": "day",
    "type": "eventtype kind action interaction interactiontype tweettype posttype event relationship",
    "id": "postid tweetid statusid eventid idstr",
    "target_id": "targetpostid targettweetid parentid inreplytoid inreplytostatusid inreplytotweetid",
    "text": "fulltext content body message tweettext",
    "target_text": "parenttext",
    "topics": "hashtags topic hashtag tags",
    "urls": "links",
    "sign": "rating trust vote weight",
    "name": "username screenname handle authorname authorusername",
    "lang": "language",
    "followers": "followerscount followercount",
}
_NAMES = {
    field: (field.replace("_", ""), *_SYNONYMS.get(field, "").split())
    for field in (*Event.__struct_fields__, "date")
}
_TIME_NAME = re.compile(r"time(?!zone)|(?<!vali)(?<!candi)date|created|posted|^when$")
_TIME_VALUE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|1\d{9}(\d{3}|\.\d+)?")


class Layout(NamedTuple):
    columns: dict[str, int]  # field: position
    names: list[str]  # of all columns, without case, spaces or punctuation
    default_type: str | None


def by_header(header: Sequence[str], options: ReadOptions) -> dict[str, int]:
    """The fields that a header names, and those that `--columns FIELD=NAME` points to."""
    names = [_plain(name) for name in header]
    columns, unwanted = {}, set()
    for field, _, name in (each.partition("=") for each in options.columns if "=" in each):
        if not name:
            unwanted.add(_field(field))
        elif _plain(name) in names:
            columns[_field(field)] = names.index(_plain(name))
    for field, synonyms in _NAMES.items():
        free = [names.index(name) for name in synonyms if name in names]
        free = [position for position in free if position not in columns.values()]
        if free and field not in unwanted:
            columns.setdefault(field, free[0])
    # In an edge list, target_id beside source_id is a user.
    if "target_id" in columns and "target_user" not in columns and "sourceid" in names:
        columns["target_user"] = columns.pop("target_id")
    return columns


def is_header(row: Sequence[str], options: ReadOptions) -> bool:
    columns = by_header(row, options)
    return len(columns) >= 2 and ("user" in columns or {"type", "target_id"} <= columns.keys())


def given_columns(options: ReadOptions) -> list[str]:
    """`--columns`, if it lists a file's columns in order, as a header."""
    if any("=" in each for each in options.columns):
        return []
    return [_field(name) if _plain(name) else "" for name in options.columns]


def make_layout(header: Sequence[str], first_row: Sequence[str], source: str, options: ReadOptions) -> Layout:
    columns = by_header(header, options)
    names = [_plain(name) for name in header]
    if not is_header(header, options):
        raise InputError(
            f"{source} needs a column for user, and one more such as target_user or time, but has "
            f"{', '.join(header)!r:.200}. Name them as in --columns user=NAME,target_user=NAME,time=NAME."
        )
    if "time" not in columns and "time=" not in options.columns:
        # To take a timed table for an untimed one would be a silently wrong ranking.
        for position, (name, cell) in enumerate(zip(names, [*first_row, *[""] * len(names)], strict=False)):
            if (
                name
                and position not in columns.values()
                and (_TIME_NAME.search(name) or _TIME_VALUE.fullmatch(cell))
            ):
                raise InputError(
                    f"{source} has no column called time. If {header[position]!r:.60} is when each row "
                    f"happened, give --columns time={name}. If the rows have no time, give --columns time="
                )
    default_type = options.type or _implied_type(columns, names)
    if default_type is None and "type" not in columns:
        raise InputError(
            f"{source} does not say what its rows are. Add a type column, or give --type follow, "
            "--type retweet, --type comment or --type mention."
        )
    return Layout(columns, names, default_type)


def no_header(first_row: Sequence[str], source: str) -> InputError:
    """The error for a table whose columns have no names, with a guess at them."""
    shown = (
        f"{source} is neither JSON nor a table with a known header: it starts {', '.join(first_row)!r:.80}."
    )
    guess = ["user", "target_user"]
    for cell in first_row[2:12]:
        is_rating = re.fullmatch(r"[-+]?\d{1,3}(\.\d+)?", cell)
        field = "time" if _TIME_VALUE.fullmatch(cell) else "sign" if is_rating else "_"
        guess.append("_" if field in guess else field)
    if len(first_row) < 2:
        return InputError(f"{shown} A table needs at least two columns.")
    kind = "comment" if "sign" in guess else "retweet" if "time" in guess else "follow"
    file = "-" if source == "<stdin>" else shlex.quote(source)
    return InputError(
        f"{shown} If it is a header, name its columns as in --columns user=NAME,target_user=NAME,time=NAME. "
        f"If not, list them in order, such as: socinf rank {file} --columns {','.join(guess)} --type {kind}"
    )


def _implied_type(columns: dict[str, int], names: list[str]) -> str | None:
    if "user" in columns and names[columns["user"]].startswith("follower"):
        return "follow"
    if "target_user" in columns or "target_id" in columns:
        # As a comment, a rating is a signed edge but no act of passing content on.
        return "comment" if "sign" in columns and "type" not in columns else None
    return None if "type" in columns else "tweet"


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold().replace("(utc)", ""))


def _field(name: str) -> str:
    for best in (1, None):  # a field's own name, then a synonym
        for field, synonyms in _NAMES.items():
            if _plain(name) in synonyms[:best]:
                return field
    raise SettingsError(
        f"--columns: there is no field {name!r}. Choose from {', '.join(_NAMES)}, or _ to skip one."
    )
