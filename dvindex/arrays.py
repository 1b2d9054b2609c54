"""Whole-array steps on integers that stand in for loops over words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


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


def tally(keys: Sequence[Array], weights: Array) -> tuple[list[Array], Array]:
    """Sum integer weights by keys of natural numbers. The distinct keys come back sorted."""
    if not len(weights):
        return [key.astype(np.int32) for key in keys], weights.astype(np.int64)
    lowest = min(int(weights.min()), 0)
    raised = weights - lowest if lowest else weights
    widths = [int(column.max()).bit_length() for column in (*keys, raised)]
    if sum(widths) > 63:
        order = np.lexsort(keys[::-1])
        keys = [key[order] for key in keys]
        starts = run_starts(*keys)
        return [key[starts] for key in keys], np.add.reduceat(weights[order].astype(np.int64), starts)
    # One sort of packed integers is several times as fast as an argsort or a hash table.
    packed = keys[0].astype(np.int64)
    for column, width in zip((*keys[1:], raised), widths[1:], strict=True):
        if width:
            packed <<= width
            packed |= column
    packed.sort()
    running = packed & ((1 << widths[-1]) - 1)
    if lowest:
        running += lowest
    np.cumsum(running, out=running)
    packed >>= widths[-1]
    last = np.append(np.flatnonzero(packed[1:] != packed[:-1]), len(packed) - 1)
    packed = packed.take(last)
    columns = []
    for width in reversed(widths[:-1]):
        columns.append((packed & ((1 << width) - 1)).astype(np.int32))
        packed >>= width
    return columns[::-1], np.diff(running.take(last), prepend=0)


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
