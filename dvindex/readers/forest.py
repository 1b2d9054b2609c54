"""A parse that is a graph, as one head a word and the edges that are left over."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, marked, run_starts
from dvindex.core.columns import matches
from dvindex.core.parse import MoreEdges, Parse, on_cycles
from dvindex.readers.records import Records

NEVER = 100  # the rank of an edge that is no word's head, even where the word has no other
_NO_SPACE_BEFORE = r"^([.,;:!?%)\]]+|['’](s|d|m|re|ve|ll)?|n['’]t)$"


class Edges(NamedTuple):
    """A word's head is its edge of the lowest rank, and the nearest among equals."""

    head: Array
    dependent: Array
    relation: Array
    rank: Array


def _primary(edges: Edges, size: int) -> Array:
    """The edges that form the forest."""
    order = np.lexsort((np.abs(edges.head - edges.dependent), edges.rank, edges.dependent))
    best = order.take(run_starts(edges.dependent.take(order)))
    best = best.compress(edges.rank.take(best) < NEVER)
    words, ranks = edges.dependent.take(best), edges.rank.take(best).astype(np.int64)
    head, weakness = np.arange(size), np.zeros(size, np.int64)
    head[words] = edges.head.take(best)
    weakness[words] = ranks * size + words
    # Each cycle loses its weakest edge, which is found by doubling the steps round it.
    cyclic = on_cycles(head)
    ahead, weakest = np.searchsorted(cyclic, head[cyclic]), weakness[cyclic]
    for _ in range(len(cyclic).bit_length()):
        weakest, ahead = np.maximum(weakest, weakest[ahead]), ahead[ahead]
    is_weakest = weakest == weakness.take(cyclic)
    is_cut = marked(size, cyclic.compress(is_weakest))
    return best.compress(~is_cut.take(words))


def graph_parse(
    records: Records, sentence: Array, types: pa.Table, type_: Array, edges: Edges, relations: list[str]
) -> Parse:
    """The words, each with its sentence among the records, and the edges between them."""
    size = len(type_)
    starts = np.append(run_starts(sentence), size)
    primary = _primary(edges, size)
    head, relation = np.arange(size), np.full(size, len(relations), np.int32)
    head[edges.dependent[primary]] = edges.head[primary]
    relation[edges.dependent[primary]] = edges.relation[primary]
    # These formats keep no spacing, so it is guessed for the sake of readable examples.
    space_after = ~matches(types["form"], r"^[(\[]$")[type_]
    space_after[:-1] &= ~matches(types["form"], _NO_SPACE_BEFORE)[type_[1:]]
    space_after[starts[1:] - 1] = True
    return Parse(
        types,
        type_,
        [*relations, "root"],
        relation,
        head,
        starts,
        records.first_lines[sentence[starts[:-1]]] + 1,
        len(records.text),
        space_after,
        np.ones(len(starts) - 1, bool),
        sorted(records.faults),
        more_edges=MoreEdges(*(np.delete(column, primary) for column in edges[:3])),
    )
