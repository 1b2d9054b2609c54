"""Hits as sentences that a person can read."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypedDict

from dvindex.core.errors import DvindexError
from dvindex.core.text import BRACKETS
from dvindex.store.connections import Connection, records
from dvindex.store.hits import Hit, Sentence, sentences_by_id


class Example(TypedDict):
    text: str
    source: str
    sentence_id: int
    document: str
    ordinal: int
    sent_id: str | None
    left: str
    match: str
    right: str
    positions: list[int]
    marks: list[list[int]]
    value: float


class Page(list[Example]):
    """Some hits, and how many there are in all: None if the rest have not been looked for."""

    total: int | None = None

    def __init__(self, hits: Iterable[Example] = ()) -> None:
        super().__init__(hits)
        # Those of the marks that are a match's own particles, by its sentence and position.
        self.particles: dict[tuple[int, int], list[tuple[int, int]]] = {}


class SentenceGraph(TypedDict):
    """The lists hold rows of the views with those names."""

    sentence_id: int
    text: str
    ordinal: int
    source: str
    document: str
    meta: dict[str, str]
    spans: list[tuple[int, int]]  # where each token starts and ends in the text
    tokens: list[dict[str, Any]]
    edges: list[dict[str, Any]]
    canonical_edges: list[dict[str, Any]]


def word_spans(sentence: Sentence) -> list[tuple[int, int]]:
    """Where each word stands in the text. The words of "del" share its place, and those of "don't" divide it."""
    tokens: list[tuple[str, list[str]]] = []
    unfinished = ""
    for form, (multiword, space_after) in zip(sentence.forms, sentence.multiwords, strict=True):
        if multiword and multiword == unfinished:
            tokens[-1][1].append(form)
        else:
            tokens.append((multiword or form, [form]))
        unfinished = "" if space_after else multiword
    spellings = [token if token in sentence.text else BRACKETS.get(token.upper(), token) for token, _ in tokens]
    spans: list[tuple[int, int]] = []
    for (start, end), (_, parts) in zip(_spans(spellings, sentence.text), tokens, strict=True):
        if "".join(parts) == sentence.text[start:end]:
            spans += pairwise(accumulate(map(len, parts), initial=start))
        else:
            spans += [(start, end)] * len(parts)
    return spans


def _spans(forms: list[str], text: str) -> list[tuple[int, int]]:
    """A file may have contractions in its text that it does not declare. The words that one hides share its place."""
    spans: list[tuple[int, int]] = []
    place = index = 0
    while index < len(forms):
        while text[place : place + 1].isspace() and not forms[index].isspace():
            place += 1
        end, count = place + len(forms[index]), 1
        if not text.startswith(forms[index], place):
            end, count = _contraction(text, place, forms, index)
        spans += [(place, end)] * count
        place, index = end, index + count
    return spans


def _contraction(text: str, place: int, forms: list[str], index: int) -> tuple[int, int]:
    """Where the text agrees with the words again, and how many words have gone by then."""
    stop = next((i for i in range(place, len(text)) if text[i].isspace()), len(text))
    for count in (2, 3, 4, 1):
        if index + count >= len(forms):
            continue
        following = forms[index + count]
        if text[stop:].lstrip().startswith(following):
            return stop, count
        if not following[0].isalnum() and (glued := text.find(following, place + 1, stop + len(following))) >= 0:
            return glued, count
    return stop, min(2, len(forms) - index)


def concordance(connection: Connection, hits: Sequence[Hit], total: int | None, with_particles: bool = True) -> Page:
    sentences, page = sentences_by_id(connection, {hit.sentence_id for hit in hits}), Page()
    page.total = total
    for hit in hits:
        sentence = sentences[hit.sentence_id]
        text, spans = sentence.text, word_spans(sentence)
        particles = [particle for particle, verb in sentence.particles if with_particles and verb in hit.positions]
        start, end = spans[hit.positions[0] - 1]
        page.particles[hit.sentence_id, hit.positions[0]] = [
            spans[particle - 1] for particle, verb in sentence.particles if verb == hit.positions[0]
        ]
        marks = sorted({spans[position - 1] for position in (*hit.positions, *particles)})
        page.append(
            Example(
                text=text, source=sentence.source, sentence_id=hit.sentence_id, document=sentence.document,
                ordinal=sentence.ordinal, sent_id=sentence.sent_id,
                left=text[:start], match=text[start:end], right=text[end:],
                positions=hit.positions, marks=[list(mark) for mark in marks], value=hit.value,
            )
        )  # fmt: skip
    return page


def sentence_graph(connection: Connection, sentence_id: int) -> SentenceGraph:
    """One sentence, with its words and the edges of both graphs."""
    wanted = f"WHERE sentence_id = {int(sentence_id)}"
    query = f"""
        SELECT s.sentence_id, s.text, s.ordinal, d.source, d.name AS document, map_concat(d.meta, s.meta) AS meta
        FROM (FROM sentences {wanted}) AS s JOIN documents AS d USING (document_id)"""
    found = records(connection, query)
    if not found:
        raise DvindexError(f"There is no sentence {sentence_id}.")
    edges = {
        view: records(connection, f"FROM {view} {wanted} ORDER BY dependent, head")
        for view in ("edges", "canonical_edges")
    }
    spans = word_spans(sentences_by_id(connection, [sentence_id])[sentence_id])
    tokens = records(connection, f"FROM tokens {wanted} ORDER BY position")
    return found[0] | {"spans": spans, "tokens": tokens} | edges
