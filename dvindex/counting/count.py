"""Counting one batch. Ingest, removal, new spaces, merging, checking and cluster workers all come here."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, marked, tally
from dvindex.core.batch import Batch
from dvindex.counting.basis import relation_terms, word_terms
from dvindex.counting.definition import Counting
from dvindex.counting.graph import Graph
from dvindex.counting.walk import TemplateWalker, walker_for
from dvindex.patterns.values import uses_ranks

_TALLY_PATHS = 3_000_000


@dataclass
class Counts:
    """Cells whose three keys point into the batch's own table of terms. Term 0 is the empty one."""

    terms: pa.Table
    keys: list[Array]  # target, relation, context
    count: Array
    tokens: Array  # for each term, as a target
    matched: set[int]  # the lines of the templates that found a path


def count_batch(batch: Batch, countings: dict[int, Counting]) -> dict[int, Counts]:
    """Countings that differ only in their path value share one walk."""
    alike: dict[Counting, dict[int, Counting]] = defaultdict(dict)
    for counts_id, counting in countings.items():
        alike[counting.without_value()][counts_id] = counting
    return {
        counts_id: counts
        for group in alike.values()
        for counts_id, counts in zip(group, _count_alike(batch, list(group.values())), strict=True)
    }


def _count_alike(batch: Batch, countings: list[Counting]) -> list[Counts]:
    graph = Graph(batch, max(countings, key=lambda each: uses_ranks(each.value)))
    walker, labelled = walker_for(graph), graph.counting.has_relations
    words, type_target, type_context = word_terms(graph)
    target, context = (type_target + 1).take(batch.type), (type_context + 1).take(batch.type)
    terms = [pa.table({"word": [""], "pos": [""]}), words]
    values = [walker.values_under(each) for each in countings]
    cells: list[list[list[Array]]] = [[[np.zeros(0, np.int32)] * 4] for _ in countings]
    waiting = 0
    states = np.zeros(len(walker.values), bool)
    for paths in walker.paths(with_arcs=labelled):
        relation = np.zeros(len(paths.start), np.int32)
        if labelled and len(relation):
            codes, texts = relation_terms(walker, paths)
            relation = codes + sum(map(len, terms))
            terms.append(pa.table({"word": texts, "pos": pa.repeat("", len(texts))}))
        states |= marked(len(states), paths.state)
        keys = [target.take(paths.start), relation, context.take(paths.end)]
        for own, value in zip(cells, values, strict=True):
            own.append([*keys, value.take(paths.state)])
        waiting += len(relation)
        if waiting > _TALLY_PATHS:
            cells, waiting = [[tally(*own)] for own in cells], 0
    sums = [tally(*own) for own in cells]
    keys = sums[0][:3]  # no path's value is zero, so all have the same cells

    all_terms = pa.concat_tables(terms)
    is_word = graph.countable.take(batch.type) & graph.is_word
    tokens = np.bincount(target.compress(is_word), minlength=len(all_terms))
    # Terms that nothing uses would only slow the dictionary down.
    needed = (tokens > 0) | marked(len(tokens), keys[2])
    assert tokens.take(keys[0]).all(), "a path starts at something that is not a word"
    needed[keys[1] if labelled else []] = needed[0] = True
    used, place = np.flatnonzero(needed), needed.cumsum(dtype=np.int32) - 1
    keys = [place.take(key) for key in keys]
    matched = set()
    if isinstance(walker, TemplateWalker):
        reached = (walker.automaton.states[state].steps for state in np.flatnonzero(states))
        matched = {template.line for steps in reached for template in walker.program.completed(steps)}
    return [Counts(all_terms.take(used), keys, each[3], tokens[used], matched) for each in sums]
