"""What the corpus alone gives to a draft dictionary entry. A space adds the neighbours, and groups the collocates."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import TypedDict

from dvindex.core.lookup import Entry, noise_floor
from dvindex.core.text import CONTENT_TAGS, JOINER, Word
from dvindex.query.concordance import concordance
from dvindex.query.corpus import Corpus
from dvindex.query.headings import is_leading
from dvindex.query.sketch import SketchRow, main_headings, sketch
from dvindex.query.word_grammar import GrammarRow, word_grammar
from dvindex.store.collocations import Node, Ranking
from dvindex.store.connections import Connection
from dvindex.store.hits import Hit
from dvindex.store.subcorpus import metadata_values
from dvindex.store.usage import grouping_keys, held, own_forms, own_spread, phrasal_verbs
from dvindex.store.vocabulary import corpus_tokens
from dvindex.store.wordings import Wording, collocation_hits, particle_hits, sentence_scores, wordings

_HEADINGS, _PHRASAL_VERBS = 12, 15
_AS_WORDED = 0.2  # what an example's score gains by showing the commonest wording
_WEAKEST = 3.5  # in merit, below the entry's tenth best line


class FormRow(TypedDict):
    form: str
    frequency: int
    share: float


class SpreadRow(TypedDict):
    key: str
    value: str
    frequency: int
    per_million: float
    relative: float  # to the word's frequency per million in the whole
    documents: int
    tokens: int


class Illustration(TypedDict):
    wording: str
    example: str
    marks: list[list[int]]
    sentence_id: int
    source: str
    document: str


class PhrasalVerb(Illustration):
    word: str
    frequency: int


class Collocation(Illustration):
    relation: str
    relation_frequency: int
    collocate: str
    pos: str
    frequency: int
    documents: int
    score: float
    group: int  # near-synonyms under one relation share it, and stand together


class Neighbour(TypedDict):
    word: str
    pos: str | None
    score: float


class DraftEntry(TypedDict):
    word: str
    pos: str
    frequency: int
    per_million: float
    forms: list[FormRow]
    spread: list[SpreadRow]
    grammar: list[GrammarRow]
    phrasal_verbs: list[PhrasalVerb]
    collocations: list[Collocation]
    neighbours: list[Neighbour]


def corpus_entry(corpus: Corpus, entry: Entry, n: int, keys: Sequence[str]) -> DraftEntry:
    """Its words are still spelt as they are counted."""
    connection, word, tokens, tag = corpus.vocabulary.connection, entry.word, entry.tokens, str(entry.word.pos)
    per_million = 1e6 * tokens / corpus_tokens(connection, corpus.scope)
    node = Node.of(corpus.vocabulary, word, corpus.scope)
    verbs = _phrasal_verbs(corpus, word, tokens)
    with held(node, [lemma_id for *_, ids in verbs for lemma_id in ids]) as in_memory:
        forms = [FormRow(form=form, frequency=times, share=times / tokens) for form, times in own_forms(connection)]
        spread = [
            row
            for key in keys or grouping_keys(connection)
            for row in _spread(connection, key, corpus.scope, per_million)
        ]
        grammar = word_grammar(node, in_memory, tag, tokens)
        lines = _best_lines(in_memory, word, tokens, n)
        pairs = [(line["relation"], line["collocate"], line["pos"]) for line in lines]
        hits = [collocation_hits(in_memory, pairs)] if lines else []
        hits += [particle_hits(in_memory, [ids for *_, ids in verbs], len(lines))] if verbs else []
        shown = _illustrations(connection, wordings(connection, hits))
    collocations = [
        Collocation(
            relation=line["relation"], relation_frequency=line["relation_frequency"], collocate=line["collocate"],
            pos=line["pos"], frequency=line["frequency"], documents=line["documents"], score=line["score"] or 0,
            group=number, **shown[number],
        )
        for number, line in enumerate(lines)
    ]  # fmt: skip
    phrasal = [
        PhrasalVerb(word=verb, frequency=times, **shown[number])
        for number, (verb, times, _) in enumerate(verbs, len(lines))
    ]
    return DraftEntry(
        word=str(word), pos=tag, frequency=tokens, per_million=per_million, forms=forms, spread=spread,
        grammar=grammar, phrasal_verbs=phrasal, collocations=collocations, neighbours=[],
    )  # fmt: skip


def _spread(connection: Connection, key: str, scope: str, per_million: float) -> list[SpreadRow]:
    return [
        SpreadRow(
            key=key, value=value, frequency=times, per_million=1e6 * times / size,
            relative=1e6 * times / size / per_million, documents=documents, tokens=size,
        )
        for value, times, documents, size in own_spread(connection, *metadata_values(connection, key), scope)
    ]  # fmt: skip


def _phrasal_verbs(corpus: Corpus, word: Word, tokens: int) -> list[tuple[str, int, list[int]]]:
    if word.pos != "VERB" or JOINER in word:
        return []
    least = max(noise_floor(tokens), tokens / 2000)
    return [verb for verb in phrasal_verbs(corpus.vocabulary, word) if verb[1] >= least][:_PHRASAL_VERBS]


def _best_lines(node: Node, word: Word, tokens: int, n: int) -> list[SketchRow]:
    """The sketch, less what an editor would strike out: names, function words, and one text's or chance's pairs."""
    floor = noise_floor(3 * tokens)
    rows = sketch([node], word.pos, Ranking("log-dice", max(4 * n, 40), floor, 1, content_first=True))
    tags = {*CONTENT_TAGS} - ({"PROPN"} if word.pos != "PROPN" else set())
    rows = [row for row in rows if row["pos"] in tags and any(map(str.isalpha, row["collocate"]))]
    rows = [row for row in rows if is_leading(row["relation"], word.pos)] or rows
    widespread = [row for row in rows if row["documents"] >= floor]
    rows = widespread if 2 * len(widespread) >= len(rows) else rows  # a corpus may be one document
    tenth = sorted(map(_merit, rows), reverse=True)[:10]
    rows = [row for row in rows if _merit(row) >= tenth[-1] - _WEAKEST]
    main = main_headings(rows, _HEADINGS)
    return [
        row
        for heading, own in groupby(rows, lambda row: row["relation"])
        if heading in main
        for row in sorted(own, key=lambda row: (row["frequency"] > 1, _merit(row)), reverse=True)[:n]
    ]


def _merit(row: SketchRow) -> float:
    """By logDice alone, *veto a decision* would come before *make a decision*."""
    return (row["score"] or 0) + math.log2(row["frequency"]) / 2


def _illustrations(connection: Connection, worded: dict[int, Wording]) -> dict[int, Illustration]:
    """No sentence is shown twice, unless a line has no other."""
    lines, chosen = sorted(worded), list[Hit]()
    scores = sentence_scores(connection, {hit.sentence_id for line in lines for hit in worded[line].hits})
    for line in lines:
        used, wording = {hit.sentence_id for hit in chosen}, worded[line]
        merits = {
            place: (hit.sentence_id not in used, scores[hit.sentence_id] + _AS_WORDED * (place < wording.times))
            for place, hit in enumerate(wording.hits)
        }
        chosen.append(wording.hits[max(merits, key=merits.__getitem__)])
    examples = concordance(connection, chosen, None)
    return {
        line: Illustration(
            wording=worded[line].text, example=example["text"], marks=example["marks"],
            sentence_id=example["sentence_id"], source=example["source"], document=example["document"],
        )
        for line, example in zip(lines, examples, strict=True)
    }  # fmt: skip
