"""Counting one batch. Ingest, removal, new spaces, merging, checking and cluster workers all come here."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dvindex.arrays import Array, marked, renumber, tally
from dvindex.batch import Batch
from dvindex.spaces.basis import has_relations, relation_terms, word_terms
from dvindex.spaces.definition import Counting
from dvindex.spaces.graph import Graph
from dvindex.spaces.walk import TemplateWalker, walker_for

_TALLY_PATHS = 3_000_000


@dataclass
class Counts:
    """Cells whose three keys point into the batch's own table of terms. Term 0 is the empty one."""

    terms: pa.Table
    keys: list[Array]  # target, relation, context
    count: Array
    tokens: Array  # for each term, as a target
    matched: set[int]  # the lines of the templates that found a path


def count_batch(batch: Batch, counting: Counting) -> Counts:
    graph = Graph(batch, counting)
    walker, labelled = walker_for(graph), has_relations(graph)
    words, type_target, type_context = word_terms(graph)
    target, context = (type_target + 1).take(batch.type), (type_context + 1).take(batch.type)
    terms = [pa.table({"word": [""], "pos": [""]}), words]
    cells: list[list[Array]] = [[np.zeros(0, np.int32)] * 4]
    waiting = 0
    states = np.zeros(len(walker.values), bool)
    for paths in walker.paths(with_arcs=labelled):
        relation = np.zeros(len(paths.start), np.int32)
        if labelled and len(relation):
            codes, texts = relation_terms(walker, paths)
            relation = codes + sum(map(len, terms))
            terms.append(pa.table({"word": texts, "pos": pa.repeat("", len(texts))}))
        states |= marked(len(states), paths.state)
        cells.append([target.take(paths.start), relation, context.take(paths.end), walker.values.take(paths.state)])
        waiting += len(relation)
        if waiting > _TALLY_PATHS:
            cells, waiting = [tally(*cells)], 0
    *keys, count = tally(*cells)

    all_terms = pa.concat_tables(terms)
    is_word = graph.countable.take(batch.type) & ~graph.joined_particles().take(batch.link)
    tokens = np.bincount(target.compress(is_word), minlength=len(all_terms))
    # Terms that nothing uses would only slow the dictionary down.
    needed = np.concatenate(
        [
            [0],
            np.flatnonzero(tokens),
            np.flatnonzero(marked(len(tokens), keys[1]) | marked(len(tokens), keys[2])),
        ]
    )
    used, _ = renumber(needed, len(all_terms))
    place = np.zeros(len(all_terms), np.int32)
    place[used] = np.arange(len(used))
    matched = set()
    if isinstance(walker, TemplateWalker):
        reached = (walker.automaton.states[state].steps for state in np.flatnonzero(states))
        matched = {template.line for steps in reached for template in walker.program.completed(steps)}
    return Counts(all_terms.take(used), [place.take(key) for key in keys], count, tokens[used], matched)
