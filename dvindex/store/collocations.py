"""A word's canonical edges, counted by heading and collocate or listed one by one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dvindex.core.measures import column_of, scores_sql
from dvindex.core.sql import chain, quoted
from dvindex.core.text import CONTENT_TAGS, Word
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
    heading_frequency: int  # of all the words asked for


@dataclass(frozen=True)
class Ranking:
    association: str
    n: int
    min_frequency: int
    min_documents: int
    content_first: bool = False  # function words only fill the places that are left


@dataclass(frozen=True)
class Node:
    """The tokens whose collocates are wanted, in the corpus or subcorpus that scores them."""

    tokens: Tokens
    vocabulary: Vocabulary
    scope: str
    partner_ids: Sequence[int] = ()  # a collocate that all the tokens have, and so is not listed
    edges: str = "dv_edges"  # or a table with at least the tokens' own rows of it

    @classmethod
    def of(cls, vocabulary: Vocabulary, word: Word, scope: str) -> Node:
        return cls(tokens_of(vocabulary.connection, word, word.pos), vocabulary, scope)

    def with_partner(self, partner: Word, headings: Sequence[Heading]) -> Node:
        """Only the tokens that have an edge with this word, under any heading."""
        theirs = tokens_of(self.vocabulary.connection, partner, partner.pos)
        ids = theirs.lemma_ids
        # Either end of an edge will do, so an edge between two of the word's own tokens must not be dropped as a twin.
        steps = arcs(self, [heading._replace(both_ways=False) for heading in headings])
        result = f"SELECT sentence_id, own_position FROM arcs WHERE {among('other', ids)}"
        only = chain(steps, f"{result} AND {theirs.test('other_position')}")
        return replace(self, tokens=Tokens(self.tokens.lemma_ids, only), partner_ids=ids)


def sketch_labels(connection: Connection) -> list[tuple[str, bool]]:
    return connection.execute("SELECT DISTINCT canonical, by_case FROM dv_links WHERE in_sketch").fetchall()


def arcs(node: Node, headings: Sequence[Heading]) -> dict[str, str]:
    """Steps that end in `arcs`: each edge of the word, seen from that word."""
    ids = node.tokens.lemma_ids
    # Thousands of rows are read much faster from one text than from a VALUES list.
    table = quoted(json.dumps([heading._asdict() for heading in headings]))
    shape = json.dumps([{name: "TEXT" if name in ("label", "heading") else "BOOL" for name in Heading._fields}])
    is_listed = f"NOT {among('other', list(node.partner_ids))}" if node.partner_ids else "true"
    return {
        "headings": f"SELECT unnest(from_json({table}, '{shape}'), recursive := true)",
        "touching": f"FROM {node.edges} WHERE {touches(ids)} AND {node.scope}",
        "ends": """
            SELECT *, if(upwards, lemma_id, head_lemma_id) AS own, if(upwards, head_lemma_id, lemma_id) AS other
            FROM touching, (VALUES (false), (true)) AS directions(upwards)""",
        "arcs": f"""
            SELECT
                e.*, h.heading, h.wanted, l.canonical, l.passive, l.implied,
                position + if(e.upwards, 0, l.canonical_head) AS own_position,
                position + if(e.upwards, l.canonical_head, 0) AS other_position
            FROM (FROM ends WHERE {among("own", ids)} AND {is_listed}) AS e
            JOIN dv_links AS l USING (link_id)
            JOIN headings AS h ON h.label = l.canonical AND h.by_case = l.by_case AND h.upwards = e.upwards
            -- In "dogs and dogs" both ends are the word, but there is one edge.
            WHERE l.in_sketch AND NOT (h.both_ways AND e.upwards AND {among("other", ids)})
                AND {node.tokens.test("position + if(e.upwards, 0, l.canonical_head)")}""",
    }


def touches(ids: list[int]) -> str:
    return f"({among('lemma_id', ids)} OR {among('head_lemma_id', ids)})"


def _contingency(node: Node, headings: Sequence[Heading]) -> str:
    sums = node.vocabulary.sums
    steps = arcs(node, headings) | {
        "by_document": """
            SELECT heading, wanted, other, document_id, count(*) AS k, count_if(passive) AS passive,
            count_if(implied) AS implied
            FROM arcs GROUP BY ALL""",
        "counted": """
            SELECT heading, wanted, word, pos, sum(k) AS k, sum(passive) AS passive, sum(implied) AS implied,
            count(DISTINCT document_id) AS documents
            FROM by_document JOIN dv_lemmas ON lemma_id = other GROUP BY ALL""",
        "marginals": f"""
            SELECT word, pos, sum(edges) AS c
            FROM {sums} JOIN (FROM dv_lemmas SEMI JOIN counted USING (word, pos)) USING (lemma_id)
            GROUP BY ALL""",
        "sized": "SELECT *, sum(k) OVER (PARTITION BY heading) AS size FROM counted",
    }
    result = f"""
        SELECT
            heading, word, pos, documents, passive / k AS passive, implied / k AS implied,
            k::DOUBLE AS k, size::DOUBLE AS r, c::DOUBLE AS c, (SELECT sum(edges) FROM {sums})::DOUBLE AS n,
            1 AS scale, NULL::DOUBLE AS r_in_relation, NULL::DOUBLE AS n_in_relation
        FROM sized JOIN marginals USING (word, pos) WHERE wanted"""
    return chain(steps, result)


def sketch_lines(nodes: Sequence[Node], headings: Sequence[Heading], ranking: Ranking) -> list[Line]:
    """Each node's line for every pair that is among the best of any, the best first."""
    is_content = f"list_contains({quoted(CONTENT_TAGS)}, pos) DESC, " * ranking.content_first
    order = f"{is_content}score DESC, word, pos"
    steps = {
        "contingency": "\nUNION ALL ".join(
            f"SELECT {number} AS asked, * FROM ({_contingency(node, headings)})" for number, node in enumerate(nodes)
        ),
        "scored": f"""
            SELECT
                asked, heading, word, pos, frequency::BIGINT AS frequency, documents,
                {column_of(ranking.association)} AS score, passive, implied,
                sum(frequency::BIGINT) OVER (PARTITION BY heading) AS size,
                frequency >= {quoted(ranking.min_frequency)}
                AND documents >= {quoted(ranking.min_documents)} AS is_common
            FROM ({scores_sql("contingency")})""",
        "best": f"""
            SELECT heading, word, pos FROM scored WHERE is_common
            QUALIFY row_number() OVER (PARTITION BY asked, heading ORDER BY {order}) <= {min(int(ranking.n), 2**62)}""",
    }
    result = f"SELECT * EXCLUDE (is_common) FROM scored SEMI JOIN best USING (heading, word, pos) ORDER BY {order}"
    return [Line(*row) for row in nodes[0].vocabulary.connection.execute(chain(steps, result)).fetchall()]


def line_hits(node: Node, headings: Sequence[Heading], collocate: Word | None) -> HitsWithin:
    connection, wanted = node.vocabulary.connection, [heading for heading in headings if heading.wanted]
    others = "true" if collocate is None else among("other", lemma_ids(connection, collocate, collocate.pos))
    result = f"SELECT sentence_id, document_id, [own_position, other_position] AS positions FROM arcs WHERE {others}"
    return lambda scope: chain(arcs(replace(node, scope=scope), wanted), result)


def word_hits(node: Node) -> HitsWithin:
    return lambda scope: token_hits(node.tokens.query(scope))
