"""Word sketches: a word's collocates by relation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from dvindex.core.errors import DvindexError, notes, parameter, some
from dvindex.core.lookup import noise_floor
from dvindex.core.text import CONTENT_TAGS, Word
from dvindex.query.corpus import Corpus
from dvindex.query.headings import is_grammatical, place_of, weight_of
from dvindex.store.collocations import Line, Node, Ranking, sketch_lines
from dvindex.store.headings import heading_test

_LEAST_SHARE = 0.005  # of a word's edges, for a relation to be in its summary


class SketchRow(TypedDict):
    relation: str
    collocate: str
    pos: str
    frequency: int
    documents: int
    score: float | None
    passive: float | None
    implied: float | None
    versus_frequency: NotRequired[int]
    versus_documents: NotRequired[int]
    versus_score: NotRequired[float | None]
    versus_passive: NotRequired[float | None]
    versus_implied: NotRequired[float | None]
    difference: NotRequired[float]
    relation_frequency: NotRequired[int]


def node_of(corpus: Corpus, word: Word, partner: str | None = None) -> tuple[Node, int]:
    """A word's tokens, or those that have an edge with `partner`, and their number."""
    node = Node.of(corpus.vocabulary, word, corpus.scope)
    if partner is None:
        return node, corpus.tokens(word)
    readings = corpus.readings(partner)
    return node.with_partner([entry.word for entry in (*readings.candidates, *readings.others)])


def wanted_headings(node: Node, relation: str | None) -> str:
    """The condition on headings that a typed relation stands for."""
    test = heading_test(node.vocabulary.connection, relation) if relation else "true"
    if relation and test is None:
        lines = sketch_lines([node], Ranking("frequency", 1, 1, 1))
        own = [line.heading for line in sorted(lines, key=lambda line: -line.heading_frequency)]
        raise DvindexError(f"Unknown relation {relation!r}. This word has: {some(own)}.").offering(relation, own)
    return str(test)


def word_sketch(
    corpora: Sequence[Corpus],
    typed: Sequence[str],
    pos: str | None,
    partner: str | None,
    relation: str | None,
    ranking: Ranking,
) -> list[SketchRow]:
    """That of one word or two, in one corpus or two. A `min_frequency` of 0 is chosen by the number of tokens."""
    first, second = corpora[0], corpora[-1]
    if first is second or len(typed) == 1:
        words = [entry.word for entry in first.choose(*typed, pos=pos)]
    else:
        words = [corpus.choose(word, pos=pos)[0].word for corpus, word in zip(corpora, typed, strict=True)]
    sides = [(first, words[0]), (second, words[-1])][: max(len(corpora), len(words))]
    nodes, sizes = zip(*(node_of(corpus, word, partner) for corpus, word in sides), strict=True)
    if partner and not any(sizes):
        raise DvindexError(f"{partner!r} is no collocate of {words[0].label} here.")
    if partner:
        notes.info(f"{' and '.join(f'{size:,}' for size in sizes)} tokens have {partner!r} as a collocate.")
    if not ranking.min_frequency:
        ranking = replace(ranking, min_frequency=noise_floor(min(sizes)))
        if (floor := ranking.min_frequency) > 1:
            notes.info(f"Pairs seen fewer than {floor} times are left out: see {parameter('min_frequency')}.")
    return sketch(nodes, words[0].pos, ranking, wanted_headings(nodes[0], relation))


def sketch(nodes: Sequence[Node], tag: str | None, ranking: Ranking, wanted: str = "true") -> list[SketchRow]:
    """One node's best lines. For two, the best of either, beginning with the most typical of the first."""
    pairs: dict[tuple[str, str, str], dict[int, Line]] = {}
    for line in sketch_lines(nodes, ranking, wanted):
        pairs.setdefault((line.heading, line.collocate, line.pos), {})[line.word] = line
    rows = []
    for (heading, collocate, pos), lines in pairs.items():
        row = SketchRow(
            relation=heading,
            collocate=collocate,
            pos=pos,
            frequency=0,
            documents=0,
            score=None,
            passive=None,
            implied=None,
        )
        if own := lines.get(0):
            row |= {"frequency": own.frequency, "documents": own.documents, "score": own.score}
            row |= {"passive": own.passive, "implied": own.implied}
        if len(nodes) == 2:
            row |= {"versus_frequency": 0, "versus_documents": 0, "versus_score": None}
            row |= {"versus_passive": None, "versus_implied": None}
            if other := lines.get(1):
                row |= {"versus_frequency": other.frequency, "versus_documents": other.documents}
                row |= {"versus_score": other.score, "versus_passive": other.passive, "versus_implied": other.implied}
            row["difference"] = _difference(own, other)
        row["relation_frequency"] = next(iter(lines.values())).heading_frequency
        rows.append(row)
    if len(nodes) == 2:
        rows.sort(key=lambda row: (-row["difference"], row["collocate"], row["pos"]))
    return sorted(rows, key=lambda row: (place_of(row["relation"], tag), -row["relation_frequency"], row["relation"]))


def _difference(own: Line | None, other: Line | None) -> float:
    """A pair that one word never has always favours the other, however low its score is there."""
    if own and other:
        return own.score - other.score
    return max(own.score, 1.0) if own else -max(other.score if other else 0, 1.0)


def main_headings(rows: Sequence[SketchRow], most: int | None) -> set[str]:
    """The headings for a summary: the largest, less those of function words and those that are a word's one-offs."""
    sizes = {row["relation"]: row["relation_frequency"] for row in rows}
    if most is None or len(sizes) == 1:
        return set(sizes)
    with_content = {row["relation"] for row in rows if row["pos"] in CONTENT_TAGS}
    telling = [heading for heading in sizes if heading in with_content and not is_grammatical(heading)] or list(sizes)
    least = _LEAST_SHARE * sum(sizes[heading] for heading in telling)
    telling.sort(key=lambda heading: -sizes[heading] * weight_of(heading))
    return {heading for heading in telling[:most] if sizes[heading] >= least}
