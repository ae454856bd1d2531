"""Live Bluesky: following a Jetstream, and looking up the handles that its events lack."""

from .handles import Handles
from .jetstream import Frames, cursor_name, follow, is_jetstream
from .profiles import PUBLIC_API, with_tracked_ids

__all__ = ["PUBLIC_API", "Frames", "Handles", "cursor_name", "follow", "is_jetstream", "with_tracked_ids"]
