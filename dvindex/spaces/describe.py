"""A space's definition in words, and its compiled query."""

from dvindex.spaces.definition import Counting, Definition
from dvindex.store.database import Connection
from dvindex.version import VERSION

_VALUES = {
    "plain": "each counted once",
    "length": "each weighted by the inverse of its length",
    "gram-rel": "each weighted by its most salient relation",
    "gram-rel-length": "each weighted by its most salient relation over its length",
}


def _counted(counting: Counting, context: str | None) -> str:
    if counting.window:
        what = f"words within {counting.window} either way in the sentence, punctuation removed"
    else:
        what = f"dependency paths in the {counting.graph} graph" + (
            f" (context: {context})" if context else ""
        )
    content = ", between content words only" if counting.content_words else ""
    return f"{what}{content}, {_VALUES[counting.value]}, mapped to the {counting.basis} basis"


def methods(definition: Definition, tokens: int, fingerprint: str) -> str:
    """A paragraph with every setting that decides a score."""
    counting, weighting = definition.counting, definition.weighting
    parts = [_counted(counting, definition.context), *(_counted(part, None) for part in definition.beside)]
    words = {"lemma-pos": "lemmas with their part of speech", "lemma": "lemmas", "form": "word forms"}[
        counting.targets
    ]
    sentences = [
        f"Vectors were built with dvindex {VERSION}{f' (preset {definition.preset})' if definition.preset else ''} "
        f"from {tokens:,} tokens{' where ' + ' and '.join(counting.where) if counting.where else ''} (corpus fingerprint {fingerprint}).",
        f"Targets were {'case-sensitive' if counting.keep_case else 'lower-cased'} {words} with at least "
        f"{weighting.threshold(tokens)} tokens{', verbs joined to their particles' if counting.joins_particles else ''}.",
        f"Contexts were {'; and beside them '.join(parts)}.",
        f"Cells were weighted by {weighting.association}"
        + (f", with context smoothing {weighting.smoothing:g}" if weighting.smoothing != 1 else "")
        + (f", shifted by ln {weighting.shift:g}" if weighting.shift != 1 else "")
        + (f", without {len(weighting.stop_words):,} stop words" if weighting.stop_words else "")
        + (
            f", keeping the {weighting.dimensions:,} most frequent basis elements."
            if weighting.dimensions
            else "."
        ),
        f"The matrix was reduced by SVD to {weighting.svd} dimensions less the first {weighting.svd_skip}, with singular values to "
        f"the power {weighting.svd_exponent:g} and rows weighted by frequency to the power {weighting.svd_row_weight:g}."
        if weighting.svd
        else "",
        f"Words were compared by the {weighting.similarity} measure.",
    ]
    return " ".join(filter(None, sentences))


def compiled_sql(connection: Connection, counting: Counting) -> str:
    """The query as it runs on the corpus's opening sentences. Each batch numbers its own symbols."""
    from dvindex.paths.query import walk_query
    from dvindex.spaces.graph import Graph
    from dvindex.spaces.subcorpus import select_sentences
    from dvindex.spaces.walk import TemplateWalker
    from dvindex.store.sentences import load_batches

    if counting.window:
        return f"-- A window needs no query: it pairs each word with the {counting.window} on either side."
    ids, tokens = select_sentences(connection, counting.where)
    batch = next(load_batches(connection, ids[:20_000], tokens[:20_000]), None)
    if batch is None:
        return "-- The query is compiled for the labels of the corpus, which is empty."
    return walk_query(TemplateWalker(Graph(batch, counting)).automaton)
