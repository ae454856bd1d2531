"""Where JSON records start and end, and how deep they go, found without parsing them."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..columns.compiled import kernel

MAX_DEPTH = 64

_QUOTE, _BACKSLASH, _COMMA, _COLON, _NEWLINE, _SPACE = b'"\\,:\n '
_OPEN_LIST, _CLOSE_LIST, _OPEN, _CLOSE = b"[]{}"
_CURLY = 32  # the bit that turns [ into { and ] into }


@kernel
def _mark_deep(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, deep: np.ndarray) -> None:
    for row in range(len(starts)):
        record = data[starts[row] : ends[row]]
        # Counting the brackets that open more than an empty list is vectorised, and clears most records.
        openers = np.uint16(0)
        for i in range(len(record) - 1):
            is_opener = np.uint8(record[i] | _CURLY) == np.uint8(_OPEN)
            openers = np.uint16(openers + np.uint16(is_opener & (record[i + 1] != np.uint8(_CLOSE_LIST))))
        if openers < MAX_DEPTH and len(record) < 2**16:
            continue
        depth = i = 0
        while i < len(record) and depth <= MAX_DEPTH:
            if record[i] == _QUOTE:
                i += 1
                while i < len(record) and record[i] != _QUOTE:
                    if record[i] == _BACKSLASH:
                        i += 1
                    i += 1
            else:
                depth += (record[i] | _CURLY == _OPEN) - (record[i] | _CURLY == _CLOSE)
            i += 1
        deep[row] = depth > MAX_DEPTH


def too_deep(block: bytes, starts: np.ndarray, ends: np.ndarray) -> list[int]:
    """The positions of the records that are nested deeper than MAX_DEPTH."""
    deep = np.zeros(len(starts), np.bool_)
    _mark_deep(np.frombuffer(block, np.uint8), starts, ends, deep)
    return np.flatnonzero(deep).tolist()


@kernel
def _mark_items(data: np.ndarray, state: np.ndarray, marks: np.ndarray) -> int:
    """Writes, in turn, where items start and end. `state` carries over from block to block."""
    in_item, depth, in_string, escaped = state[0], state[1], state[2], state[3]
    expects_value, new_line, spans_lines = state[4], state[5], state[6]
    count = 0
    for i in range(len(data)):
        byte = data[i]
        starts_line, new_line = new_line, byte == _NEWLINE
        if in_string:
            in_string = escaped or (byte != _QUOTE and byte != _NEWLINE)
            escaped = not escaped and byte == _BACKSLASH
            continue
        if depth and starts_line:
            # An item that was cut short ends where the next starts, or it would swallow the rest of the file.
            is_next_page = byte == _OPEN_LIST and not spans_lines
            if is_next_page or (byte | _CURLY == _OPEN and not expects_value):
                marks[count] = i
                count += 1
                in_item = depth = 0
        spans_lines = depth > 0 and (spans_lines or starts_line)
        if byte > _SPACE:
            expects_value = byte in (_COMMA, _COLON, _OPEN_LIST)
        between = depth == 0 and (byte in (_COMMA, _NEWLINE, _OPEN_LIST, _CLOSE_LIST))
        if between == in_item and (between or byte > _SPACE):
            marks[count] = i
            count += 1
            in_item = not in_item
        if between:
            continue
        if byte == _QUOTE:
            in_string = 1
        elif byte | _CURLY == _OPEN:
            depth += 1
        elif byte | _CURLY == _CLOSE and depth:
            depth -= 1
    state[0], state[1], state[2], state[3] = in_item, depth, in_string, escaped
    state[4], state[5], state[6] = expects_value, new_line, spans_lines
    return count


def array_items(blocks: Iterable[bytes], limit: int) -> Iterator[list[bytes]]:
    """The items of JSON arrays, or indented objects. One over `limit` is kept only in part."""
    state = np.zeros(7, np.int64)
    held = bytearray()
    for block in blocks:
        carried = [0] if state[0] else []
        found = np.empty(len(block) + 1, np.int64)
        marks = carried + found[: _mark_items(np.frombuffer(block, np.uint8), state, found)].tolist()
        items = [block[start:end] for start, end in zip(marks[::2], marks[1::2], strict=False)]
        if items and carried:
            items[0] = bytes(held) + items[0]
            held.clear()
        if state[0] and len(held) <= limit:
            held += block[marks[-1] :]
        yield items
    if held:
        yield [bytes(held)]
