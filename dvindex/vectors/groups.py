"""Near-synonyms within short lists of words."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from dvindex.vectors.search import Vectors

_DEVIATIONS = 4.5  # median absolute ones, by which near-synonyms are closer than the lists' median pair


def near_synonyms(vectors: Vectors, lists: Sequence[Sequence[int | None]], weakest: float) -> list[list[int]]:
    """For each row of each list, the place in that list of the first word of its group. None stands alone.

    Each similarity has its own scale, so the bar is set by the lists' own pairs, and is never under `weakest`.
    """
    search, tags = vectors.search, vectors.lexicon.tags
    sign = -1 if search.is_distance else 1
    closeness = {
        (first, second): sign * search.score(second, first)
        for rows in lists
        for first, second in combinations([row for row in rows if row is not None], 2)
        if tags[first] == tags[second]
    }
    scores = np.array(list(closeness.values()) or [0])
    usual = np.median(scores)
    bar = max(usual + _DEVIATIONS * np.median(abs(scores - usual)), sign * weakest)
    groups = []
    for rows in lists:
        leaders: list[int] = []
        for place, row in enumerate(rows):
            close = {
                leader: score
                for leader in leaders
                if row is not None and (first := rows[leader]) is not None
                if (score := closeness.get((first, row), bar)) > bar
            }
            leaders.append(max(close, key=close.__getitem__, default=place))
        groups.append(leaders)
    return groups
