"""`python -m socinf_stream.simulation > examples/conversation.jsonl` writes the example file."""

import sys

import msgspec

from socinf_incremental.times import DAY

from . import START, Conversation

events = Conversation(seed=1, residents=40).until(START + 6 * DAY)
sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(events))
