"""A word and its neighbours on a plane, with similar words near each other."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from dvindex.api.space import Space
from dvindex.core.arrays import Array
from dvindex.core.text import Word
from dvindex.web.rendering import text_width

WIDTH, HEIGHT = 360, 300
_FONT, _LINE = 13, 20


class Label(NamedTuple):
    word: Word
    text: str
    x: int
    y: int


class NeighbourMap(NamedTuple):
    labels: list[Label]
    ties: list[tuple[Label, Label]]  # each word, and the one on the map that is most like it
    width: int = WIDTH
    height: int = HEIGHT


def _distances(space: Space, words: list[Word]) -> Array:
    """The ranks of the pairs, which put every measure on one scale."""
    scores = np.array([space.similarity(a, b) for a, b in combinations(words, 2)])
    ranks = np.unique(scores if space.is_distance else -scores, return_inverse=True)[1]
    distances = np.zeros((len(words), len(words)))
    distances[np.triu_indices(len(words), 1)] = ranks + 1
    return distances + distances.T


def _plane(distances: Array) -> Array:
    """Classical multidimensional scaling, into the unit square."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    points = np.linalg.eigh(-centring @ distances**2 @ centring)[1][:, :-3:-1]
    points = points * np.where(points[1] > 0, -1, 1)  # an eigenvector's sign is arbitrary
    return (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)


def _without_overlap(words: list[Word], points: Array) -> list[Label]:
    """Each label in turn takes the free place nearest to its point."""
    xs, ys = (axis.ravel() for axis in np.meshgrid(np.arange(0, WIDTH, 4), np.arange(12, HEIGHT - 8, 4)))
    placed: list[tuple[Label, float]] = []
    for word, (x, y) in zip(words, points * (WIDTH - 60, HEIGHT - 24) + (30, 12), strict=True):
        text = word.label if words.count(word) > 1 else word  # a word equals its spelling
        half = min(text_width(text, _FONT) / 2 + 5, WIDTH / 2)
        clashes = ((xs < half) | (xs > WIDTH - half)).astype(int)
        for other, other_half in placed:
            clashes += (abs(xs - other.x) < half + other_half) & (abs(ys - other.y) < _LINE)
        best = np.argmin(np.hypot(xs - x, ys - y) + clashes * 1e4)
        placed.append((Label(word, text, int(xs[best]), int(ys[best])), half))
    return [label for label, _ in placed]


def neighbour_map(space: Space, words: list[Word]) -> NeighbourMap | None:
    if len(words) < 3:
        return None
    distances = _distances(space, words)
    labels = _without_overlap(words, _plane(distances))
    np.fill_diagonal(distances, np.inf)
    return NeighbourMap(labels, [(labels[i], labels[j]) for i, j in enumerate(distances.argmin(axis=1))])
