"""Hits in corpus order, and their sentences. That order is by the path of the source, and so the same in any index."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

from dvindex.store.connections import Connection
from dvindex.store.graphs import among
from dvindex.store.subcorpus import metadata_values
lazy from dvindex.core.arrays import Array

_BLOCK = 1024  # sentences
_CROWDED = 500_000  # hits in one block
PLACES = "(SELECT document_id, path FROM dv_documents JOIN sources USING (source_id))"


# Given a condition on rows, a query for the `sentence_id`, `document_id` and `positions` of the hits in them.
type HitsWithin = Callable[[str], str]


class Hit(NamedTuple):
    sentence_id: int
    positions: list[int]  # of the words to mark; the first is the match
    value: float = 1.0


class Sentence(NamedTuple):
    text: str
    source: str
    document: str
    ordinal: int
    sent_id: str | None
    forms: list[str]
    multiwords: list[tuple[str, bool]]  # each word's multiword token or "", and whether a space follows
    particles: list[tuple[int, int]]  # the positions of each joined particle and its verb


def page_of_hits(
    connection: Connection, hits_within: HitsWithin, choose: Callable[[int], Sequence[int]], block: int = _BLOCK
) -> tuple[list[Hit], int]:
    """Some hits, and the number of all. Given that number, `choose` returns ascending places among them.

    Hits are counted by block of sentences, and only the blocks that hold a chosen one are sorted.
    """
    query = f"""
        SELECT min(first), max(last), sum(hits) FROM (
            SELECT document_id, sentence_id // {block} AS block, min(sentence_id) AS first,
            max(sentence_id) AS last, count(*) AS hits
            FROM ({hits_within("true")}) GROUP BY ALL
        ) JOIN {PLACES} USING (document_id) GROUP BY path, block ORDER BY path, block"""
    blocks = connection.execute(query).fetchall()
    before = [0, *accumulate(hits for *_, hits in blocks)]
    places = choose(before[-1])
    needed = sorted({bisect_right(before, place) - 1 for place in places})
    if not needed:
        return [], before[-1]
    if block > 1 and any(blocks[number][2] > _CROWDED for number in needed):
        return page_of_hits(connection, hits_within, choose, 1)
    firsts, lasts = ([blocks[number][end] for number in needed] for end in (0, 1))
    query = f"""
        SELECT sentence_id, positions FROM (
            SELECT *, before + row_number() OVER (PARTITION BY first ORDER BY sentence_id, positions) - 1 AS place
            FROM ({hits_within(f"sentence_id BETWEEN {min(firsts)} AND {max(lasts)}")})
            JOIN (SELECT unnest($firsts) AS first, unnest($lasts) AS last, unnest($before) AS before)
                ON sentence_id // {block} = first // {block} AND sentence_id BETWEEN first AND last
        ) WHERE {among("place", list(places))} ORDER BY place"""
    parameters = {"firsts": firsts, "lasts": lasts, "before": [before[number] for number in needed]}
    return [Hit(*row) for row in connection.execute(query, parameters).fetchall()], before[-1]


def first_hits(hits_within: HitsWithin, unit: str) -> HitsWithin:
    """Only the first hit of each `document_id` or `sentence_id`."""

    def firsts(within: str) -> str:
        hits = hits_within(within if unit == "sentence_id" else "true")  # a document may begin outside those rows
        return f"FROM (SELECT DISTINCT ON ({unit}) * FROM ({hits}) ORDER BY sentence_id, positions) WHERE {within}"

    return firsts


def token_hits(tokens: str) -> str:
    """A query for rows of words, as one for hits."""
    return f"SELECT sentence_id, document_id, [position] AS positions FROM ({tokens})"


def sentences_holding(connection: Connection, *tokens: str) -> tuple[Array, Array]:
    """The ids and lengths of the sentences that have a row in each of these queries, in corpus order."""
    wanted = " INTERSECT ".join(f"SELECT sentence_id FROM ({query})" for query in tokens)
    query = f"""
        SELECT sentence_id, tokens::BIGINT FROM dv_sentences JOIN {PLACES} USING (document_id)
        WHERE sentence_id IN ({wanted}) ORDER BY path, sentence_id"""
    ids, lengths = connection.execute(query).fetchnumpy().values()
    return ids, lengths


def sentences_by_id(connection: Connection, ids: Collection[int]) -> dict[int, Sentence]:
    wanted = among("sentence_id", sorted(ids))
    query = f"""
        SELECT
            sentence_id, s.tokens, text, path, coalesce(name, parse_filename(path)), sentence_id - first_sentence + 1,
            s.meta['sent_id']
        FROM (FROM dv_sentences WHERE {wanted}) AS s
        JOIN dv_documents USING (document_id) JOIN dv_sources USING (source_id) JOIN sources USING (source_id)"""
    sentences = connection.execute(query).fetchall()
    query = f"""
        SELECT
            sentence_id, list(form ORDER BY position), list((multiword, space_after) ORDER BY position),
            coalesce(list((position, position + canonical_head)) FILTER (w.lemma_id = 0), [])
        FROM {few_words(wanted, sum(row[1] for row in sentences))} AS w
        JOIN dv_types USING (type_id) JOIN dv_links USING (link_id) GROUP BY sentence_id"""
    words = {sentence_id: own for sentence_id, *own in connection.execute(query).fetchall()}
    return {sentence_id: Sentence(*row, *words[sentence_id]) for sentence_id, _, *row in sentences}


def few_words(condition: str, count: int) -> str:
    """So many rows of words. Told their number, DuckDB looks them up in the dictionaries, and not the reverse."""
    return f"(FROM dv_words WHERE {condition} LIMIT {count})"


def metadata_by_sentence(connection: Connection, key: str, ids: Collection[int]) -> dict[int, str | None]:
    column, values = metadata_values(connection, key)
    wanted = f"FROM dv_sentences WHERE {among('sentence_id', sorted(ids))}"
    query = f"SELECT sentence_id, value FROM ({wanted}) JOIN ({values}) USING ({column})"
    return dict(connection.execute(query).fetchall())


def sentences_around(connection: Connection, ids: Collection[int], reach: int) -> dict[int, tuple[str, str]]:
    """The text before and after each sentence, within its document."""
    near = {other for own in ids for other in range(own - reach, own + reach + 1)}
    query = f"SELECT sentence_id, (document_id, text) FROM dv_sentences WHERE {among('sentence_id', sorted(near))}"
    found = dict(connection.execute(query).fetchall())

    def text(own: int, others: range) -> str:
        return " ".join(found[other][1] for other in others if other in found and found[other][0] == found[own][0])

    return {own: (text(own, range(own - reach, own)), text(own, range(own + 1, own + reach + 1))) for own in ids}
