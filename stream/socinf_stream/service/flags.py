"""The command-line options of the web port, which `serve` and `demo` share."""

import os
import re
from pathlib import Path
from typing import Any

import click

from socinf_incremental.errors import SettingsError

from ..cli.options import bundle
from .options import DEFAULT_PORT

_WEB = (
    click.option(
        "--port",
        type=click.IntRange(0, 65535),
        help=f"The port of the dashboard and API.  [default: {DEFAULT_PORT}, or any free one]",
    ),
    click.option(
        "--host", default="127.0.0.1", show_default=True, help="Its address. Any other needs a token."
    ),
    click.option("--token-file", metavar="FILE", help="Read the token from here, not from SOCINF_TOKEN."),
    click.option("--web/--no-web", default=True, help="Whether to open the web port at all."),
)


def read_token(token_file: str | None) -> str | None:
    token = Path(token_file).read_text("latin-1") if token_file else os.environ.get("SOCINF_TOKEN") or None
    if token is not None and not re.fullmatch(r"[!-~]+", token := token.strip()):
        place = token_file or "SOCINF_TOKEN"
        raise SettingsError(
            f"the token in {place} must be one word of ASCII, as from `openssl rand -hex 24`."
        )
    return token


def _finish_web(arguments: dict[str, Any]) -> None:
    port, host, token_file, wanted = (arguments.pop(name) for name in ("port", "host", "token_file", "web"))
    arguments["web"] = {
        "host": host,
        "port": (DEFAULT_PORT if port is None else port) if wanted else None,
        "or_any_port": port is None,
        "token": read_token(token_file),
    }


# Passes `web`, to be used as `ServiceOptions(**web)`.
web_options = bundle(_WEB, _finish_web)
