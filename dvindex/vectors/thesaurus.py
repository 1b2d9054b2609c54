"""The nearest neighbours of many words, a block at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.parallel import in_parallel
from dvindex.vectors.cosines import BulkCosines
from dvindex.vectors.search import Search
from dvindex.vectors.words import WordList

_TABLE_SCORES = 12_000_000
_BLOCK_PAIRS = 10_000
_MANY_WORDS = 2_000  # enough to repay laying the matrix out anew


def neighbour_tables(
    vocabulary: WordList,
    search: Search,
    rows: Array,
    n: int,
    allowed: Array | None,
    same_pos: bool,
    threads: int,
) -> Iterator[pa.Table]:
    tags = vocabulary.tags
    if len(rows) >= _MANY_WORDS and BulkCosines.can_stand_for(search):
        search = BulkCosines(search)
    step = max(1, min(search.block_cells // max(len(tags), 1), _BLOCK_PAIRS // max(n, 1)))

    def nearest(words: Array) -> tuple[Array, ...]:
        if not same_pos:
            return search.block_nearest(words, n, allowed)
        return search.block_nearest(words, n, (tags == tags[words, None]) & (True if allowed is None else allowed))

    def table(words: Array) -> pa.Table:
        found = [nearest(words[start : start + step]) for start in range(0, len(words), step)]
        nothing = (words[:0], words[:0], words[:0], np.zeros(0))
        xs, rank, ys, score = map(np.concatenate, zip(nothing, *found, strict=True))
        own, others = vocabulary.table(xs), vocabulary.table(ys)
        return pa.table(
            {
                "word": own["word"],
                "pos": own["pos"],
                "rank": rank + 1,
                "neighbour": others["word"],
                "neighbour_pos": others["pos"],
                "score": score,
            }
        )

    size = max(16, _TABLE_SCORES // max(len(tags), 1))
    return in_parallel(table, (rows[start : start + size] for start in range(0, max(len(rows), 1), size)), threads)
