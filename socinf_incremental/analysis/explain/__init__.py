"""Why a user ranks where they do: each score taken apart into the terms of its formula."""

from ..explanation import Explanation
from .assembly import explain

__all__ = ["Explanation", "explain"]
