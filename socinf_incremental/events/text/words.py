"""Many texts at once, split into hashed words for the stance model."""

from functools import cache

import numpy as np

from ...columns.compiled import kernel

_OTHER, _LETTER, _MARK = range(3)
_AT, _COLON, _SLASH, _STOP, _HYPHEN, _SPACE, _START = map(ord, "@:/.- ^")
_CLASSIFIED = 0x20000  # beyond lie only rare ideographs


@cache
def _classes() -> np.ndarray:
    classes = np.strings.isalnum(np.arange(_CLASSIFIED, dtype=np.uint32).view("U1")).astype(np.uint8)
    classes[[*map(ord, "_#")]] = _LETTER
    classes[[*map(ord, ".?!")]] = classes[0x2600:0x27C0] = classes[0x1F300:0x1FB00] = _MARK
    return classes


def split_words(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """All words, and the bounds of each text's, which lie between a start mark and a full stop.

    An emoji or a sentence's end is a word. An @name is none, and of a link only the scheme is.
    """
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    words, bounds = np.empty(len(points) + 2 * len(texts), np.uint64), np.zeros(len(texts) + 1, np.int64)
    _split(points, np.fromiter(map(len, texts), np.int64, len(texts)), _classes(), words, bounds)
    return words[: bounds[-1]], bounds


@kernel
def _split(
    points: np.ndarray, lengths: np.ndarray, classes: np.ndarray, words: np.ndarray, bounds: np.ndarray
) -> None:
    def class_at(at: int) -> int:
        return classes[points[at]] if points[at] < _CLASSIFIED else _LETTER

    count = at = 0
    for text in range(len(lengths)):
        end = at + lengths[text]
        words[count] = _START
        count += 1
        while at < end:
            point, kind = points[at], class_at(at)
            at += 1
            if kind != _OTHER:
                word = np.uint64(point)
                while kind == _LETTER and at < end and class_at(at) == _LETTER:
                    word = word * np.uint64(0x100000001B3) + np.uint64(points[at])
                    at += 1
                words[count] = word
                count += 1
            elif point == _AT and at < end and class_at(at) == _LETTER:
                while at < end and (class_at(at) == _LETTER or np.int64(points[at]) in (_STOP, _AT, _HYPHEN)):
                    at += 1
            elif point == _COLON and at + 1 < end and points[at] == points[at + 1] == _SLASH:
                while at < end and points[at] > _SPACE:
                    at += 1
        words[count] = _STOP
        count += 1
        bounds[text + 1] = count
