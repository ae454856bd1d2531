"""Arrays that grow."""

import numpy as np

_IN_PLACE_BYTES = 128 << 20


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """`array` with room for `length` rows, the new ones zero. Views of it must not outlive the call."""
    if length <= len(array):
        return array
    if array.nbytes >= _IN_PLACE_BYTES and array.flags.owndata:
        # The allocator remaps the pages, so the old and the new array never exist side by side.
        array.resize((length + length // 64, *array.shape[1:]), refcheck=False)
        return array
    larger = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    larger.reshape(-1).view(np.uint8)[: array.nbytes] = array.reshape(-1).view(np.uint8)
    return larger


def distinct(values: np.ndarray) -> np.ndarray:
    """Sorted, without repeats. For integers, sorting is several times faster than `np.unique`."""
    values = np.sort(values)
    keep = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=keep[1:])
    return values[keep]
