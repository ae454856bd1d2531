"""What the readers of feed formats share."""

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from msgspec import Struct, UnsetType, UNSET

from ..parsed import Outcome


class Format(NamedTuple):
    name: str
    # Whether a record with these top-level keys is of this format.
    claims: Callable[[Set[str]], bool]
    # An outcome for each post or notice in a record. Raises ValueError for a record that `claims` would not take.
    read: Callable[[bytes], Sequence[Outcome]]
