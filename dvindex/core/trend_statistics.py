"""Theil and Sen's slope and the Mann-Kendall test, for many series at once. SciPy takes one at a time."""

import math
from functools import cache

import numpy as np

from dvindex.core.arrays import Array

_EXACT_UP_TO = 33  # points, as in scipy.stats.kendalltau
_PAIRS_AT_ONCE = 2_000_000


def slopes(times: Array, series: Array) -> Array:
    """For each row, the median of the slopes between any two of its points."""
    earlier, later = np.triu_indices(len(times), 1)
    blocks = np.array_split(series, len(series) * len(earlier) // _PAIRS_AT_ONCE + 1)
    spans = times[later] - times[earlier]
    return np.concatenate([np.median((block[:, later] - block[:, earlier]) / spans, axis=1) for block in blocks])


def mann_kendall(series: Array) -> Array:
    """For each row, the two-sided p. It is exact for a short row without ties, and otherwise by the normal curve."""
    points = series.shape[1]
    by_time = np.ascontiguousarray(series.T)
    rises, ties = np.zeros(len(series), np.int64), np.zeros(len(series), np.int64)
    for point, values in enumerate(by_time):
        rises += (by_time[point + 1 :] > values).sum(axis=0) - (by_time[point + 1 :] < values).sum(axis=0)
        # A group of t equal values lowers the variance by t(t - 1)(2t + 5), of which this is one member's part.
        equal = (by_time[:point] == values).sum(axis=0)
        ties += 6 * equal * (equal + 2)
    variance = (points * (points - 1) * (2 * points + 5) - ties) / 18
    p = np.array([math.erfc(z) for z in np.abs(rises) / np.sqrt(2 * np.maximum(variance, 1e-9))])
    if points <= _EXACT_UP_TO:
        falls = (points * (points - 1) // 2 - np.abs(rises)) // 2
        p = np.where(ties == 0, np.minimum(1, 2 * _at_most_falls(points)[falls]), p)
    return p


@cache
def _at_most_falls(points: int) -> Array:
    """The chance that a random order has at most 0, 1, 2 and so on of its pairs falling."""
    chances = np.ones(1)
    for length in range(2, points + 1):
        chances = np.convolve(chances, np.full(length, 1 / length))
    return np.cumsum(chances)
