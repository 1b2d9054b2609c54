"""Hits as sentences that a person can read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError
from dvindex.query.concordance import Concordance
from dvindex.store.database import Connection, records


class Page(list[dict[str, Any]]):
    """Some hits, and how many there are in all: None if the rest have not been looked for."""

    total: int | None = None


class Hit(NamedTuple):
    token: int
    positions: list[int]  # in the sentence, from the word outward
    value: float = 1.0


class Paging(NamedTuple):
    n: int | None
    offset: int = 0
    sample: int | None = None
    seed: int = 0

    def choose(self, total: int) -> Array:
        if self.sample is None:
            return np.arange(self.offset, total if self.n is None else min(total, self.offset + self.n))
        drawn = np.sort(np.random.default_rng(self.seed).choice(total, min(self.sample, total), replace=False))
        return drawn[self.offset :][: self.n]


def hits_at(concordance: Concordance, *tokens: Array) -> list[Hit]:
    """Hits from the tokens on their paths."""
    first = concordance.arrays["starts"][concordance.sentence_of(tokens[0])]
    positions = np.stack([each - first + 1 for each in tokens], axis=1).tolist()
    return list(map(Hit, tokens[0].tolist(), positions, strict=False))


def _among(column: str, ids: Sequence[int]) -> str:
    """A short list as constants, which lets DuckDB skip every block that has none of them."""
    listed = ", ".join(map(str, ids)) or "NULL"
    return f"{column} IN ({listed})" if len(ids) <= 50 else f"{column} IN (SELECT unnest('[{listed}]'::BIGINT[]))"


def _fetch(connection: Connection, table: str, key: str, columns: str, ids: set[int]) -> dict[int, Any]:
    rows = connection.execute(f"SELECT {key}, {columns} FROM {table} WHERE {_among(key, sorted(ids))}").fetchall()
    return {row[0]: row[1:] for row in rows}


def _spans(forms: list[str], spaces: list[bool], text: str | None) -> tuple[str, list[tuple[int, int]]]:
    """The sentence's text, and where each word stands in it. Words that a contraction hides share its place."""
    if text is None:
        text = "".join(form + " " * space for form, space in zip(forms, spaces, strict=True)).rstrip(" ")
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
    return text, spans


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


def render(connection: Connection, concordance: Concordance, hits: Sequence[Hit]) -> Page:
    ids = concordance.arrays["sentence_id"][
        concordance.sentence_of(np.array([hit.token for hit in hits], np.int64))
    ].tolist()
    sentences = _fetch(
        connection,
        "dv_sentences",
        "sentence_id",
        "types, links, text, meta['sent_id'], document_id",
        set(ids),
    )
    forms = _fetch(connection, "dv_types", "type_id", "form", {each for row in sentences.values() for each in row[0]})
    links = _fetch(
        connection,
        "dv_links",
        "link_id",
        "space_after, canonical, canonical_head",
        {each for row in sentences.values() for each in row[1]},
    )
    documents = _fetch(
        connection,
        "dv_documents JOIN dv_sources USING (source_id) JOIN sources USING (source_id)",
        "document_id",
        "path, coalesce(name, parse_filename(path)), first_sentence",
        {row[-1] for row in sentences.values()},
    )
    page = Page()
    for sentence_id, hit in zip(ids, hits, strict=True):
        types, own_links, text, sent_id, document_id = sentences[sentence_id]
        text, spans = _spans([forms[each][0] for each in types], [links[each][0] for each in own_links], text)
        particles = [
            i for i, each in enumerate(own_links, 1) if links[each][1] == "prt" and i + links[each][2] in hit.positions
        ]
        source, document, first_sentence = documents[document_id]
        start, end = spans[hit.positions[0] - 1]
        marks = sorted({spans[position - 1] for position in (*hit.positions, *particles)})
        page.append(
            {
                "text": text, "source": source, "sentence_id": sentence_id, "document": document,
                "ordinal": sentence_id - first_sentence + 1, "sent_id": sent_id,
                "left": text[:start], "match": text[start:end], "right": text[end:],
                "positions": hit.positions, "marks": [list(mark) for mark in marks], "value": hit.value,
            }
        )  # fmt: skip
    return page


def sentence_graph(connection: Connection, sentence_id: int) -> dict[str, Any]:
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
    return found[0] | {"tokens": records(connection, f"FROM tokens {wanted} ORDER BY position")} | edges
