"""The paths behind a space's cells, found again by the code that counted them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, run_starts
from dvindex.core.batch import Batch
from dvindex.core.columns import flat, join, to_numpy
from dvindex.core.text import Word, normalise
from dvindex.counting.basis import has_relations, relation_terms, word_terms
from dvindex.counting.definition import Counting
from dvindex.counting.graph import Graph
from dvindex.counting.walk import Paths, TemplateWalker, scale_of, walker_for
from dvindex.query.concordance import Concordance
from dvindex.store.database import Connection
from dvindex.store.sentences import load_batches

_FIRST_CHUNK, _LARGEST_CHUNK = 3_000, 50_000


def sentences_with(concordance: Concordance, words: list[int]) -> Array:
    sentences = concordance.sentence_of(concordance.occurrences(words))
    return sentences[run_starts(sentences)]


def candidates(concordance: Concordance, counting: Counting, target: Word, basis: str) -> Array:
    """The sentences that hold the target and the basis element's word."""
    lexicon = concordance.lexicon
    sentences = sentences_with(concordance, lexicon.entries(target, target.pos))
    if "word" not in counting.basis:
        return sentences
    # Both a relation and a word may hold colons, so every split is tried.
    spellings = [
        basis,
        *(basis[i + 1 :] for i, letter in enumerate(basis) if letter == ":"),
        basis.rpartition("/")[0],
    ]
    words = [number for each in spellings for number in lexicon.entries(normalise(each, counting.keep_case))]
    return np.intersect1d(sentences, sentences_with(concordance, words), assume_unique=True)


def paths_from(
    connection: Connection,
    concordance: Concordance,
    counting: Counting,
    target: Word,
    sentences: Array,
    basis: str | None = None,
) -> Iterator[pa.Table]:
    """The target's paths in these sentences, in corpus order, a growing chunk of sentences at a time.

    Each has its `token`, `basis` and `value`, and `words`: the positions on the path, from the target outward.
    """
    ids, starts = concordance.arrays["sentence_id"], concordance.arrays["starts"]
    done, size = 0, _FIRST_CHUNK
    while done < len(sentences):
        chunk = sentences[done : done + size]
        chunk = chunk[np.argsort(ids[chunk])]
        tables: list[pa.Table] = []
        for batch in load_batches(connection, ids[chunk], starts[chunk + 1] - starts[chunk]):
            own = chunk[np.searchsorted(ids[chunk], to_numpy(batch.sentences["sentence_id"]))]
            tables += _paths_in(batch, counting, target, basis, starts[own])
        if tables:
            yield pa.concat_tables(tables).sort_by(
                [("token", "ascending"), ("end", "ascending"), ("basis", "ascending")]
            )
        done, size = done + size, min(4 * size, _LARGEST_CHUNK)


def _paths_in(
    batch: Batch, counting: Counting, target: Word, basis: str | None, first_tokens: Array
) -> Iterator[pa.Table]:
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
        if has_relations(graph):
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
                "token": first_tokens[sentence] + paths.start - batch.starts[sentence],
                "end": paths.end - paths.start.astype(np.int64),
                "basis": labels,
                "value": walker.values[paths.state] / scale_of(counting),
                "words": pa.ListArray.from_arrays(
                    np.append(0, on_path.sum(axis=1).cumsum()).astype(np.int32), positions
                ),
            }
        )
        if basis is not None:
            wanted = {normalise(basis, counting.keep_case)}
            spelt = [label for label in labels.unique().to_pylist() if normalise(label, counting.keep_case) in wanted]
            table = table.filter(pc.is_in(labels, pa.array(spelt, pa.string())))
        yield table
