"""Word sketches: a word's collocates by relation."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from dvindex.core.text import CONTENT_TAGS, Word
from dvindex.query.corpus import Corpus
from dvindex.query.headings import headings_for, place_of
from dvindex.store.collocations import Line, Ranking, sketch_lines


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


def noise_floor(tokens: int) -> int:
    """The least frequency for a summary. At the top of a common word's lists, a pair seen once is noise."""
    return 1 + (tokens >= 300) + (tokens >= 3_000)


def sketch(corpus: Corpus, words: Sequence[Word], relation: str | None, ranking: Ranking) -> list[SketchRow]:
    """One word's best lines. For two words, the best of either, beginning with the most typical of the first."""
    headings = headings_for(corpus, words[0], relation)
    pairs: dict[tuple[str, str, str], dict[int, Line]] = {}
    sizes: dict[str, dict[int, int]] = {}
    for line in sketch_lines(corpus.vocabulary, words, headings, corpus.scope, ranking):
        pairs.setdefault((line.heading, line.collocate, line.pos), {})[line.word] = line
        sizes.setdefault(line.heading, {})[line.word] = line.heading_frequency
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
        if len(words) == 2:
            row |= {"versus_frequency": 0, "versus_documents": 0, "versus_score": None}
            row |= {"versus_passive": None, "versus_implied": None}
            if other := lines.get(1):
                row |= {"versus_frequency": other.frequency, "versus_documents": other.documents}
                row |= {"versus_score": other.score, "versus_passive": other.passive, "versus_implied": other.implied}
            row["difference"] = _difference(own, other)
        row["relation_frequency"] = sum(sizes[heading].values())
        rows.append(row)
    if len(words) == 2:
        rows.sort(key=lambda row: (-row["difference"], row["collocate"], row["pos"]))
    return sorted(rows, key=lambda row: (place_of(row["relation"]), -row["relation_frequency"], row["relation"]))


def _difference(own: Line | None, other: Line | None) -> float:
    """A pair that one word never has always favours the other, however low its score is there."""
    if own and other:
        return own.score - other.score
    return max(own.score, 1.0) if own else -max(other.score if other else 0, 1.0)


def main_headings(rows: Sequence[SketchRow], most: int | None) -> set[str]:
    """The headings for a summary: the largest, except that articles and auxiliaries say little about a word."""
    lines: dict[str, list[SketchRow]] = {}
    for row in rows:
        lines.setdefault(row["relation"], []).append(row)

    def interest(heading: str) -> float:
        content = sum(row["pos"] in CONTENT_TAGS for row in lines[heading]) / len(lines[heading])
        return lines[heading][0]["relation_frequency"] * (1 if content >= 0.3 else 0.02)

    return set(sorted(lines, key=interest, reverse=True)[:most])
