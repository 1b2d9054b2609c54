"""Near-synonyms within short lists of words."""

from collections.abc import Sequence

from dvindex.vectors.search import Vectors


def near_synonyms(vectors: Vectors, rows: Sequence[int | None], threshold: float) -> list[int]:
    """For each row, the place of the first word of its group. A word without a row stands alone."""
    search, tags = vectors.search, vectors.lexicon.tags
    sign = -1 if search.is_distance else 1
    leaders: list[int] = []
    for place, row in enumerate(rows):
        scores = {
            leader: sign * search.score(row, other)
            for leader in dict.fromkeys(leaders)
            if row is not None and (other := rows[leader]) is not None and tags[row] == tags[other]
        }
        nearest = max(scores, key=scores.__getitem__, default=place)
        leaders.append(nearest if scores and scores[nearest] >= sign * threshold else place)
    return leaders
