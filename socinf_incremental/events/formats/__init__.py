"""One reader for each JSON format."""

from .format import Format

# In the order in which they are asked whether a record is theirs.
FEED_FORMATS: tuple[Format, ...] = ()
