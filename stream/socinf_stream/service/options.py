"""How the service runs, as opposed to what it computes."""

from dataclasses import dataclass, field

DEFAULT_PORT = 8080


@dataclass(frozen=True, kw_only=True)
class ServiceOptions:
    every: float | None = 60.0  # seconds between ticks; None leaves ticking to the caller
    host: str = "127.0.0.1"
    port: int | None = None  # None: no web server. 0: any free port
    or_any_port: bool = False  # the user named no port, so a busy one is no error
    token: str | None = field(default=None, repr=False)
    advertise: str | None = None  # the URL at which other workers reach this one
    memory_budget: int | None = None  # bytes; None: most of what the machine or container has
    handles_api: str | None = None  # where to look up Bluesky handles; None: nowhere
    stall_after: float = 600.0  # seconds without progress, beyond `every`, before /healthz fails
