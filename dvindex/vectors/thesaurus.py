"""The nearest neighbours of many words, a block at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from dvindex.arrays import Array, spread
from dvindex.parallel import in_parallel
from dvindex.vectors.matrix import word_table
from dvindex.vectors.search import Search

_BLOCK_SCORES = 12_000_000


def neighbour_tables(
    arrays: dict[str, Array],
    search: Search,
    rows: Array,
    n: int,
    allowed: Array | None,
    same_pos: bool,
    threads: int,
) -> Iterator[pa.Table]:
    tags = arrays["word_tag"]
    masks = {
        tag: (tags == tag) & (True if allowed is None else allowed)
        for tag in np.unique(tags[rows]).tolist()
        if same_pos
    }

    def block(words: Array) -> pa.Table:
        scored = zip(words.tolist(), search.block_scores(words), strict=True)
        found = [search.nearest(x, n, masks.get(int(tags[x]), allowed), scores) for x, scores in scored]
        sizes = np.array([len(neighbours) for neighbours, _ in found], np.int64)
        own = word_table(arrays, np.repeat(words, sizes))
        others = word_table(arrays, np.concatenate([words[:0], *(neighbours for neighbours, _ in found)]))
        return pa.table(
            {
                "word": own["word"],
                "pos": own["pos"],
                "rank": spread(np.ones(len(sizes), np.int64), sizes),
                "neighbour": others["word"],
                "neighbour_pos": others["pos"],
                "score": np.concatenate([np.zeros(0), *(scores for _, scores in found)]),
            }
        )

    size = max(16, _BLOCK_SCORES // max(len(tags), 1))
    return in_parallel(block, (rows[start : start + size] for start in range(0, max(len(rows), 1), size)), threads)
