"""Whole-array steps on integers that stand in for loops over words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_STEP = 1 << 16


def offsets(lengths: Array) -> Array:
    """Where each run starts, and where the last one ends."""
    result = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=result[1:])
    return result


def spread(starts: Array, lengths: Array) -> Array:
    """The ranges start..start+length, one after another."""
    bounds = offsets(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


def marked(size: int, indices: Array) -> Array:
    mask = np.zeros(size, bool)
    mask[indices] = True
    return mask


def renumber(ids: Array, size: int) -> tuple[Array, Array]:
    """The ids in use, ascending, and each element's place among them."""
    used = np.flatnonzero(marked(size, ids))
    place = np.empty(size, np.int32)
    place[used] = np.arange(len(used), dtype=np.int32)
    return used, place.take(ids)


def run_starts(*columns: Array) -> Array:
    """The places where any of the sorted columns changes."""
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changes)


def slices(sizes: Array, budget: int) -> Iterator[slice]:
    """Consecutive slices whose sizes sum to at most the budget; a larger element stands alone."""
    bounds, start = offsets(sizes), 0
    while start < len(sizes):
        stop = max(start + 1, int(np.searchsorted(bounds, bounds[start] + budget, "right")) - 1)
        yield slice(start, stop)
        start = stop


def tally(*parts: Sequence[Array]) -> list[Array]:
    """Sum integer weights by key. Each part is columns of natural numbers, then the weights; so is the result, sorted.

    One sort of packed integers is several times as fast as an argsort or a hash table. Everything else is
    done a little at a time, since fresh memory costs more than the arithmetic.
    """
    columns = range(len(parts[0]))
    lowest = min(int(part[-1].min(initial=0)) for part in parts)
    highest = [max(int(part[i].max(initial=0)) for part in parts) for i in columns]
    *widths, weight_width = (bound.bit_length() for bound in (*highest[:-1], highest[-1] - lowest))
    if sum(widths) + weight_width > 62:
        *keys, weights = (np.concatenate([part[i] for part in parts]) for i in columns)
        order = np.lexsort(keys[::-1])
        starts = run_starts(*(key[order] for key in keys))
        return [*(key[order[starts]] for key in keys), np.add.reduceat(weights[order].astype(np.int64), starts)]
    bounds = offsets(np.array([len(part[0]) for part in parts]))
    packed = np.empty(bounds[-1], np.int64)
    for part, own in zip(parts, np.split(packed, bounds[1:-1]), strict=True):
        own[:] = part[0]
        for column, width in zip(part[1:], (*widths[1:], weight_width), strict=True):
            if width:
                own <<= width
                own += column
    if lowest:
        packed -= lowest
    packed.sort()
    result: list[Array] = [*(np.empty(len(packed), np.int32) for _ in widths), np.empty(len(packed), np.int64)]
    size = 0
    for own in np.split(packed, np.searchsorted(packed, packed[_STEP::_STEP] >> weight_width << weight_width)):
        key = own >> weight_width
        last = np.append(np.flatnonzero(key[1:] != key[:-1]), len(key) - 1)[: len(key)]
        key, place = key.take(last), slice(size, size + len(last))
        result[-1][place] = np.diff(((own & ((1 << weight_width) - 1)) + lowest).cumsum().take(last), prepend=0)
        for column, width in zip(result[-2::-1], widths[::-1], strict=True):
            column[place] = key & ((1 << width) - 1)
            key >>= width
        size = place.stop
    return [column[:size] for column in result]


def sum_by(ids: Array, weights: Array, size: int) -> Array:
    """Exact integer sums by id; bincount would add in floating point."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, ids, weights)
    return sums


def follow(pointer: Array) -> Array:
    """Where each chain of pointers ends: at an element that points to itself, or somewhere on a cycle."""
    for _ in range(len(pointer).bit_length()):
        further = pointer.take(pointer)
        if np.array_equal(further, pointer):
            break
        pointer = further
    return pointer
