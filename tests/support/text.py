from socinf_incremental.events.event import Event
from socinf_incremental.events.text import TextAnalyser
from socinf_incremental.settings import Settings


def analysed(text=None, type="tweet", settings=None, **fields):
    """One event, after text analysis."""
    event = Event(type, 0, text=text, **{"user": "ada", **fields})
    TextAnalyser(Settings(settings or {})).annotate([event])
    return event
