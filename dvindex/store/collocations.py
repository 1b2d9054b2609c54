"""A word's canonical edges, counted by heading and collocate or listed one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dvindex.core.measures import column_of, scores_sql
from dvindex.core.sql import chain, quoted
from dvindex.core.text import CONTENT_TAGS, Word
from dvindex.store.graphs import among, having_id
from dvindex.store.headings import HEADING_STEP
from dvindex.store.hits import HitsWithin, token_hits
from dvindex.store.tokens import Tokens, lemma_ids, tokens_of
from dvindex.store.vocabulary import Vocabulary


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

    def with_partner(self, readings: Sequence[Word]) -> tuple[Node, int]:
        """Only the tokens that have an edge with a word, and their number. It is the reading that most of them have."""
        connection = self.vocabulary.connection
        partners = [tokens_of(connection, word, word.pos) for word in readings]
        tests = [f"{among('other', own.lemma_ids)} AND {own.test('other_position')}" for own in partners]
        # Either end of an edge will do, so an edge between two of the word's own tokens must not be dropped as a twin.
        steps = arcs(self, with_twins=True)
        counts = ", ".join(f"count(DISTINCT (sentence_id, own_position)) FILTER ({test})" for test in tests)
        sizes = connection.execute(chain(steps, f"SELECT {counts} FROM arcs")).fetchall()[0]
        best = sizes.index(max(sizes))
        only = chain(steps, f"SELECT sentence_id, own_position FROM arcs WHERE {tests[best]}")
        narrowed = replace(self, tokens=Tokens(self.tokens.lemma_ids, only), partner_ids=partners[best].lemma_ids)
        return narrowed, sizes[best]


def arcs(node: Node, wanted: str = "true", with_twins: bool = False) -> dict[str, str]:
    """Steps that end in `arcs`: each edge of the word, seen from that word. `wanted` is a condition on `headings`."""
    ids = node.tokens.lemma_ids
    is_listed = f"NOT {among('other', list(node.partner_ids))}" if node.partner_ids else "true"
    # In "dogs and dogs" both ends are the word, but there is one edge.
    is_twin = "false" if with_twins else f"h.both_ways AND e.upwards AND {among('other', ids)}"
    ends = (
        f"SELECT *, {upwards} AS upwards, {other} AS other FROM {node.edges} "
        f"WHERE {having_id(own, ids)} AND {node.scope}"
        for upwards, own, other in ((False, "head_lemma_id", "lemma_id"), (True, "lemma_id", "head_lemma_id"))
    )
    return HEADING_STEP | {
        "ends": " UNION ALL ".join(ends),
        "arcs": f"""
            SELECT
                e.*, h.heading, h.wanted, l.canonical, l.passive, l.implied,
                position + if(e.upwards, 0, l.canonical_head) AS own_position,
                position + if(e.upwards, l.canonical_head, 0) AS other_position
            FROM ends AS e
            JOIN dv_links AS l USING (link_id)
            JOIN (SELECT *, {wanted} AS wanted FROM headings) AS h USING (canonical, by_case, upwards)
            WHERE l.in_sketch AND {is_listed} AND NOT ({is_twin})
                AND {node.tokens.test("position + if(e.upwards, 0, l.canonical_head)")}""",
    }


def _contingency(node: Node, wanted: str) -> str:
    sums = node.vocabulary.sums
    steps = arcs(node, wanted) | {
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


def sketch_lines(nodes: Sequence[Node], ranking: Ranking, wanted: str = "true") -> list[Line]:
    """Each node's line for every pair that is among the best of any, the best first."""
    is_content = f"list_contains({quoted(CONTENT_TAGS)}, pos) DESC, " * ranking.content_first
    order = f"{is_content}score DESC, word, pos"
    steps = {
        "contingency": "\nUNION ALL ".join(
            f"SELECT {number} AS asked, * FROM ({_contingency(node, wanted)})" for number, node in enumerate(nodes)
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


def line_hits(node: Node, wanted: str, collocate: Word | None) -> HitsWithin:
    connection = node.vocabulary.connection
    others = "true" if collocate is None else among("other", lemma_ids(connection, collocate, collocate.pos))
    result = f"""
        SELECT sentence_id, document_id, [own_position, other_position] AS positions
        FROM arcs WHERE wanted AND {others}"""
    return lambda scope: chain(arcs(replace(node, scope=scope), wanted), result)


def word_hits(node: Node) -> HitsWithin:
    return lambda scope: token_hits(node.tokens.query(scope))
