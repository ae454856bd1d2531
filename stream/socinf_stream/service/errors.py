"""The ways in which a running service is held up or stopped."""

from socinf_incremental.errors import SocinfError


class PublishError(SocinfError):
    """A tick could not be sent. Scoring goes on, and the next tick sends everything."""


class Superseded(SocinfError):
    """Another worker now scores this shard. Its loop here ends, and the service goes on."""


class LoopStopped(SocinfError):
    """Work was handed to a scoring loop that has ended."""


class MemoryBudgetError(SocinfError):
    """The window no longer fits."""
