"""A word's canonical edges, counted by heading and collocate or listed one by one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dvindex.core.measures import column_of, scores_sql
from dvindex.core.sql import chain, quoted, values
from dvindex.core.text import Word
from dvindex.store.connections import Connection
from dvindex.store.graphs import among
from dvindex.store.hits import HitsWithin, token_hits
from dvindex.store.tokens import Tokens, lemma_ids, tokens_of
from dvindex.store.vocabulary import Vocabulary


class Heading(NamedTuple):
    """Where a sketch puts the edges with one label, seen from their head or upwards from their dependent."""

    label: str
    by_case: bool  # the label names a case, and not a preposition of the same spelling
    upwards: bool
    heading: str
    both_ways: bool  # both ends see the edge under the same heading
    wanted: bool


class Line(NamedTuple):
    word: int  # its place among the words asked for
    heading: str
    collocate: str
    pos: str
    frequency: int
    documents: int
    score: float
    passive: float
    implied: float
    heading_frequency: int


@dataclass(frozen=True)
class Ranking:
    association: str
    n: int
    min_frequency: int
    min_documents: int


def sketch_labels(connection: Connection) -> list[tuple[str, bool]]:
    return connection.execute("SELECT DISTINCT canonical, by_case FROM dv_links WHERE in_sketch").fetchall()


def _arcs(words: Sequence[Tokens], headings: Sequence[Heading], scope: str) -> dict[str, str]:
    """Steps that end in `arcs`: each edge of each word, seen from that word."""
    every = [lemma_id for word in words for lemma_id in word.lemma_ids]
    position = "if(e.upwards, position, position + l.canonical_head)"
    chosen = "".join(f" AND (a.asked <> {i} OR {word.test(position)})" for i, word in enumerate(words) if word.only)
    # Thousands of rows are read much faster from one text than from a VALUES list.
    table = quoted(json.dumps([heading._asdict() for heading in headings]))
    shape = json.dumps([{name: "TEXT" if name in ("label", "heading") else "BOOL" for name in Heading._fields}])
    return {
        "headings": f"SELECT unnest(from_json({table}, '{shape}'), recursive := true)",
        "asked(asked, own)": values(
            (number, lemma_id) for number, word in enumerate(words) for lemma_id in word.lemma_ids
        ),
        "touching": f"FROM dv_edges WHERE ({among('lemma_id', every)} OR {among('head_lemma_id', every)}) AND {scope}",
        "ends": """
            SELECT *, if(upwards, lemma_id, head_lemma_id) AS own, if(upwards, head_lemma_id, lemma_id) AS other
            FROM touching, (VALUES (false), (true)) AS directions(upwards)""",
        "arcs": f"""
            SELECT e.*, a.asked, h.heading, h.wanted, l.passive, l.implied, l.canonical_head
            FROM ends AS e
            JOIN asked AS a USING (own)
            JOIN dv_links AS l USING (link_id)
            JOIN headings AS h ON h.label = l.canonical AND h.by_case = l.by_case AND h.upwards = e.upwards
            LEFT JOIN asked AS itself ON itself.asked = a.asked AND itself.own = e.other
            -- In "dogs and dogs" both ends are the word, but there is one edge.
            WHERE l.in_sketch AND NOT (h.both_ways AND e.upwards AND itself.own IS NOT NULL){chosen}""",
    }


def sketch_lines(
    vocabulary: Vocabulary, words: Sequence[Word], headings: Sequence[Heading], scope: str, ranking: Ranking
) -> list[Line]:
    """Each word's line for every pair that is among the best of either, the best first."""
    tokens = [tokens_of(vocabulary.connection, word, word.pos) for word in words]
    steps = _arcs(tokens, headings, scope) | {
        "by_document": """
            SELECT asked, heading, wanted, other, document_id, count(*) AS k, count_if(passive) AS passive,
            count_if(implied) AS implied
            FROM arcs GROUP BY ALL""",
        "counted": """
            SELECT asked, heading, wanted, word, pos, sum(k) AS k, sum(passive) AS passive, sum(implied) AS implied,
            count(DISTINCT document_id) AS documents
            FROM by_document JOIN dv_lemmas ON lemma_id = other GROUP BY ALL""",
        "marginals": f"""
            SELECT word, pos, sum(edges) AS c
            FROM {vocabulary.sums} JOIN (FROM dv_lemmas SEMI JOIN counted USING (word, pos)) USING (lemma_id)
            GROUP BY ALL""",
        "sized": "SELECT *, sum(k) OVER (PARTITION BY asked, heading) AS size FROM counted",
        "contingency": f"""
            SELECT
                asked, heading, word, pos, documents, passive / k AS passive, implied / k AS implied, size,
                k::DOUBLE AS k, size::DOUBLE AS r, c::DOUBLE AS c,
                (SELECT sum(edges) FROM {vocabulary.sums})::DOUBLE AS n, 1 AS scale, NULL::DOUBLE AS r_in_relation,
                NULL::DOUBLE AS n_in_relation
            FROM sized JOIN marginals USING (word, pos) WHERE wanted""",
        "scored": f"""
            SELECT
                asked, heading, word, pos, frequency::BIGINT AS frequency, documents,
                {column_of(ranking.association)} AS score,
                passive, implied, size, frequency >= {quoted(ranking.min_frequency)}
                AND documents >= {quoted(ranking.min_documents)} AS is_common
            FROM ({scores_sql("contingency")})""",
        "best": f"""
            SELECT heading, word, pos FROM scored WHERE is_common
            QUALIFY row_number() OVER (PARTITION BY asked, heading ORDER BY score DESC, word, pos)
                <= {min(int(ranking.n), 2**62)}""",
    }
    result = """
        SELECT * EXCLUDE (is_common) FROM scored SEMI JOIN best USING (heading, word, pos)
        ORDER BY score DESC, word, pos"""
    return [Line(*row) for row in vocabulary.connection.execute(chain(steps, result)).fetchall()]


def line_hits(connection: Connection, word: Word, headings: Sequence[Heading], collocate: Word | None) -> HitsWithin:
    others = "true" if collocate is None else among("other", lemma_ids(connection, collocate, collocate.pos))
    ends = "if(upwards, [position, position + canonical_head], [position + canonical_head, position])"
    result = f"SELECT sentence_id, document_id, {ends} AS positions FROM arcs WHERE wanted AND {others}"
    tokens, wanted = [tokens_of(connection, word, word.pos)], [heading for heading in headings if heading.wanted]
    return lambda scope: chain(_arcs(tokens, wanted, scope), result)


def word_hits(connection: Connection, word: Word) -> HitsWithin:
    tokens = tokens_of(connection, word, word.pos)
    return lambda scope: token_hits(tokens.query(scope))
