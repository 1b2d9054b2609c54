"""A space's definition in words, and its compiled query."""

from typing import Any

from dvindex.core.version import VERSION
from dvindex.counting.catalogue import read_catalogue
from dvindex.counting.definition import Counting, Definition, Weighting
from dvindex.patterns.templates import parse_templates
from dvindex.store.database import Connection, one
from dvindex.store.subcorpus import select_sentences
lazy from dvindex.counting.graph import Graph
lazy from dvindex.counting.walk import TemplateWalker
lazy from dvindex.patterns.walk_sql import walk_query
lazy from dvindex.store.sentences import load_batches

_PLAIN = {
    "plain": "",
    "length": ", each divided by its length",
    "gram-rel": ", each weighted by its most salient relation",
    "gram-rel-length": ", each weighted by its most salient relation and divided by its length",
    "word": "word",
    "word-pos": "word and part of speech",
    "pos": "part of speech",
    "relation": "relation",
    "relation-word": "relation and word",
    "path-word": "whole path and word",
    "lemma-pos": "lemmas with their part of speech",
    "lemma": "lemmas",
    "form": "word forms",
    "direct": "all direct dependencies of content words",
    "near": "all direct dependencies of content words, and two-step paths over content words",
    "edges": "all direct dependencies, with prepositions collapsed",
    **{size: f"the paths of Padó and Lapata's (2007) {size} context" for size in ("minimum", "medium", "maximum")},
}
_ASSOCIATIONS = {
    "frequency": "raw frequency",
    "binary": "presence or absence",
    "log": "ln(1 + frequency)",
    "g2": "the log-likelihood ratio G² (Dunning 1993)",
    "positive-g2": "G² where a pair exceeds its expected frequency",
    "log-g2": "ln(1 + G²) where a pair exceeds its expected frequency",
    "pmi": "pointwise mutual information",
    "ppmi": "positive pointwise mutual information",
    "lin-mi": "mutual information given the relation (Lin 1998)",
    "lmi": "local mutual information",
    "t-score": "the t-score",
    "log-dice": "logDice",
}
_SIMILARITIES = {
    "cosine": "the cosine",
    "local-cosine": "the locally scaled cosine",
    "lin": "Lin's (1998) measure",
    "jaccard": "Jaccard's coefficient",
    "weighted-jaccard": "the weighted Jaccard coefficient",
    "euclidean": "Euclidean distance",
    "l1": "L1 distance",
    "kl": "Kullback-Leibler divergence (smoothed by 0.01)",
    "skew": "skew divergence (α = 0.99)",
}


def describe(connection: Connection, name: str, definition: Definition) -> dict[str, Any]:
    catalogue, counting = read_catalogue(connection), definition.counting
    sums = "SELECT coalesce(sum(tokens), 0) FROM dv_target_sums WHERE counts_id = ?"
    threshold = definition.weighting.threshold(one(connection, sums, catalogue.space(name).parts[0].counts_id))
    tokens = int(select_sentences(connection, counting.where)[1].sum())
    parts = [_counted(counting, definition.context), *(_counted(part, "") for part in definition.beside)]
    sentences = [
        f"Vectors were built with dvindex {VERSION}",
        f" (preset {definition.preset})" * bool(definition.preset),
        f" from {tokens:,} tokens",
        f" where {' and '.join(counting.where)}" * bool(counting.where),
        f" (corpus fingerprint {catalogue.fingerprint}). ",
        f"Targets were {'case-sensitive' if counting.keep_case else 'lower-cased'} {_PLAIN[counting.targets]}",
        ", verbs joined to their particles," * counting.joins_particles,
        f" with a frequency of at least {threshold}. Contexts were {'; and beside them '.join(parts)}. ",
        *_weighted(definition.weighting),
    ]
    used = {"min_count": threshold, "tokens": tokens, "methods": "".join(sentences)}
    return {"space": name} | definition.to_dict() | used


def _counted(counting: Counting, context: str) -> str:
    if counting.window:
        what = f"the words within {counting.window} either way in the sentence, punctuation removed"
    else:
        templates = parse_templates(counting.templates)
        what = _PLAIN.get(context, f"the paths that match {len(templates)} templates")
        what += f" in {'the canonical graph' if counting.graph == 'canonical' else 'the parse as given'}"
        what += ", with the templates' own weights" * any(each.weight != 1 for each in templates)
    what += ", between content words only" * counting.content_words
    return f"{what}{_PLAIN[counting.value]}, with one column for each {_PLAIN[counting.basis]}"


def _weighted(weighting: Weighting) -> list[str]:
    return [
        f"Cells were weighted by {_ASSOCIATIONS[weighting.association]}",
        f", with context frequencies raised to the power {weighting.smoothing:g}" * (weighting.smoothing != 1),
        f", shifted by ln {weighting.shift:g}" * (weighting.shift != 1),
        f", without {len(weighting.stop_words):,} stop words" * bool(weighting.stop_words),
        f", keeping the {weighting.dimensions:,} most frequent columns" * bool(weighting.dimensions),
        f". The matrix was reduced by SVD to {weighting.svd} dimensions" * bool(weighting.svd),
        f" less the first {weighting.svd_skip}" * bool(weighting.svd_skip),
        f", with singular values to the power {weighting.svd_exponent:g}" * bool(weighting.svd),
        f" and rows weighted by frequency to the power {weighting.svd_row_weight:g}" * bool(weighting.svd_row_weight),
        f". Words were compared by {_SIMILARITIES[weighting.similarity]}.",
    ]


def compiled_sql(connection: Connection, counting: Counting) -> str:
    """The query as it runs on the corpus's opening sentences. Each batch numbers its own symbols."""
    if counting.window:
        return f"-- A window needs no query: it pairs each word with the {counting.window} on either side."
    ids, tokens = select_sentences(connection, counting.where)
    batch = next(load_batches(connection, ids[:20_000], tokens[:20_000]), None)
    if batch is None:
        return "-- The query is compiled for the labels of the corpus, which is empty."
    return walk_query(TemplateWalker(Graph(batch, counting)).automaton)
