"""A space's definition in words."""

from typing import Any

from dvindex.core.measures import MEASURES
from dvindex.core.similarities import SIMILARITIES
from dvindex.core.version import VERSION
from dvindex.counting.catalogue import read_catalogue
from dvindex.counting.definition import Counting, Definition, Weighting
from dvindex.patterns.templates import parse_templates
from dvindex.store.connections import Connection
from dvindex.store.counts import totals
from dvindex.store.subcorpus import subcorpus_filter
from dvindex.store.vocabulary import corpus_tokens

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


def describe(connection: Connection, name: str, definition: Definition) -> dict[str, Any]:
    catalogue, counting = read_catalogue(connection), definition.counting
    threshold = definition.weighting.threshold(totals(connection, catalogue.space(name).parts[0].counts_id)[1])
    tokens = corpus_tokens(connection, subcorpus_filter(connection, (), counting.where))
    parts = [_counted(counting, definition.context), *(_counted(part, "") for part in definition.beside)]
    methods = f"Vectors were built with dvindex {VERSION}"
    if definition.preset:
        methods += f" (preset {definition.preset})"
    methods += f" from {tokens:,} tokens"
    if counting.where:
        methods += f" where {' and '.join(counting.where)}"
    methods += f" (corpus fingerprint {catalogue.fingerprint}). "
    methods += f"Targets were {'case-sensitive' if counting.keep_case else 'lower-cased'} {_PLAIN[counting.targets]}"
    if counting.joins_particles:
        methods += ", verbs joined to their particles,"
    methods += f" with a frequency of at least {threshold}. Contexts were {'; and beside them '.join(parts)}. "
    used = {"min_count": threshold, "tokens": tokens, "methods": methods + _weighted(definition.weighting)}
    return {"space": name} | definition.to_dict() | used


def _counted(counting: Counting, context: str) -> str:
    if counting.window:
        what = f"the words within {counting.window} either way in the sentence, punctuation removed"
    else:
        templates = parse_templates(counting.templates)
        what = _PLAIN.get(context, f"the paths that match {len(templates)} templates")
        what += f" in {'the canonical graph' if counting.graph == 'canonical' else 'the parse as given'}"
        if counting.implied:
            what += ", implied arguments included"
        if any(template.weight != 1 for template in templates):
            what += ", with the templates' own weights"
    if counting.content_words:
        what += ", between content words only"
    return f"{what}{_PLAIN[counting.value]}, with one column for each {_PLAIN[counting.basis]}"


def _weighted(weighting: Weighting) -> str:
    text = f"Cells were weighted by {MEASURES[weighting.association].description}"
    if weighting.smoothing != 1:
        text += f", with context frequencies raised to the power {weighting.smoothing:g}"
    if weighting.shift != 1:
        text += f", shifted by ln {weighting.shift:g}"
    if weighting.stop_words:
        text += f", without {len(weighting.stop_words):,} stop words"
    if weighting.dimensions:
        text += f", keeping the {weighting.dimensions:,} most frequent columns"
    if weighting.beside_dimensions:
        text += f", keeping the {weighting.beside_dimensions:,} most frequent columns of each further context"
    if weighting.svd:
        text += f". The matrix was reduced by SVD to {weighting.svd} dimensions"
        if weighting.svd_skip:
            text += f" less the first {weighting.svd_skip}"
        text += f", with singular values to the power {weighting.svd_exponent:g}"
        if weighting.svd_row_weight:
            text += f" and rows weighted by frequency to the power {weighting.svd_row_weight:g}"
    if weighting.part_weights:
        ratio = " : ".join(f"{weight:g}" for weight in weighting.part_weights)
        text += f". Each kind of context was reduced on its own, with dimensions and weight in the ratio {ratio}"
    if weighting.verb_weights:
        weights = ", ".join(f"{weight:g}" for weight in weighting.verb_weights)
        text += (
            ". The verbs' rows in each kind of context were also reduced apart from other words, without singular "
            f"values, and joined to their vectors with the weights {weights}"
        )
    return f"{text}. Words were compared by {SIMILARITIES[weighting.similarity].description}."
