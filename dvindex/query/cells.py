"""The paths behind a space's cells, found again by the code that counted them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, offsets
from dvindex.core.batch import Batch
from dvindex.core.columns import flat, join, to_numpy
from dvindex.core.text import Word, normalise
from dvindex.counting.basis import relation_terms, word_terms
from dvindex.counting.definition import Counting
from dvindex.counting.graph import Graph
from dvindex.counting.walk import Paths, TemplateWalker, walker_for
from dvindex.store.connections import Connection
from dvindex.store.hits import sentences_holding
from dvindex.store.sentences import load_batches

FIRST_CHUNK, _LARGEST_CHUNK = 3_000, 50_000


def _context_words(basis: str) -> list[Word]:
    """Both a relation and a word may hold colons, so every split is tried."""
    after_colons = (basis[i + 1 :] for i, letter in enumerate(basis) if letter == ":")
    return [Word(spelling) for spelling in (basis, *after_colons, basis.rpartition("/")[0])]


def paths_from(
    connection: Connection, counting: Counting, scope: str, target: Word, basis: str | None = None
) -> Iterator[pa.Table]:
    """The target's paths in corpus order, a growing chunk of sentences at a time.

    Each has its `sentence_id`, `basis` and `value`, and the `positions` on it, from the target outward.
    """
    needed = [[target], _context_words(basis)] if basis is not None and "word" in counting.basis else [[target]]
    ids, lengths = sentences_holding(connection, *(counting.view.tokens(connection, words, scope) for words in needed))
    done, size = 0, FIRST_CHUNK
    while done < len(ids):
        places = done + np.argsort(ids[done : done + size])
        tables: list[pa.Table] = []
        for batch in load_batches(connection, ids[places], lengths[places]):
            own = places[np.searchsorted(ids[places], to_numpy(batch.sentences["sentence_id"]))]
            tables += _paths_in(batch, counting, target, basis, own)
        if tables:
            yield pa.concat_tables(tables).sort_by([(name, "ascending") for name in ("place", "start", "end", "basis")])
        done, size = done + size, min(4 * size, _LARGEST_CHUNK)


def _paths_in(batch: Batch, counting: Counting, target: Word, basis: str | None, places: Array) -> Iterator[pa.Table]:
    graph = Graph(batch, counting)
    walker = walker_for(graph)
    terms, type_target, type_context = word_terms(graph)
    is_target = to_numpy(pc.and_(pc.equal(terms["word"], str(target)), pc.equal(terms["pos"], target.pos or "")))[
        type_target
    ]
    contexts = flat(pc.if_else(pc.equal(terms["pos"], ""), terms["word"], join(terms["word"], "/", terms["pos"])))
    for found in walker.paths(with_arcs=True):
        kept = is_target.take(batch.type.take(found.start))
        paths = Paths(found.start[kept], found.end[kept], found.state[kept], [arcs[kept] for arcs in found.arcs])
        if not len(paths.start):
            continue
        labels = contexts.take(type_context[batch.type[paths.end]])
        if graph.counting.has_relations:
            codes, relations = relation_terms(walker, paths)
            labels = join(relations.take(codes), labels)
        steps = [paths.start, paths.end]
        if isinstance(walker, TemplateWalker):
            reached = np.concatenate([walker.edges.dependent, walker.edges.head, [-1]])
            steps[1:] = [reached[arcs] for arcs in paths.arcs[::-1]]
        sentence = batch.sentence_of(paths.start)
        words = np.stack(steps, axis=1)
        on_path = words >= 0
        positions = (words - batch.starts[sentence, None] + 1)[on_path]
        table = pa.table(
            {
                "place": places[sentence],
                "sentence_id": batch.sentences["sentence_id"].take(sentence),
                "start": paths.start - batch.starts[sentence] + 1,
                "end": paths.end - batch.starts[sentence] + 1,
                "basis": labels,
                "value": walker.values[paths.state] / counting.scale,
                "positions": pa.ListArray.from_arrays(offsets(on_path.sum(axis=1)).astype(np.int32), positions),
            }
        )
        if basis is not None:
            wanted = {normalise(basis, counting.keep_case)}
            spelt = [label for label in labels.unique().to_pylist() if normalise(label, counting.keep_case) in wanted]
            table = table.filter(pc.is_in(labels, pa.array(spelt, pa.string())))
        yield table
