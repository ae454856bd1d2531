import click
import msgspec

from ...schemas import MESSAGES, json_schema
from ..output import write


@click.command()
@click.argument("message", type=click.Choice(list(MESSAGES)), required=False)
def command(message: str | None) -> None:
    """Print the JSON Schema of a message, or without one an object that holds all of them by name.

    \b
    Example:
      socinf schema ranking
    """
    schema = json_schema(message) if message else {name: json_schema(name) for name in MESSAGES}
    write(msgspec.json.format(msgspec.json.encode(schema)) + b"\n")
