"""How one word is used: its forms, its spread over metadata, and how people write it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from dvindex.core.sql import chain, quoted
from dvindex.core.text import Word
from dvindex.store.collocations import Node
from dvindex.store.connections import Connection
from dvindex.store.graphs import among, having_id
from dvindex.store.tallies import by_ids, by_values, group_sizes
from dvindex.store.vocabulary import Vocabulary

OWN_TOKENS = "dv_own_tokens"
_MOST_VALUES = 24  # of a key whose values are worth listing unasked


@contextmanager
def held(node: Node, further_ids: list[int]) -> Iterator[Node]:
    """The node with its edges in memory, and those of further lemmas, so that the corpus is scanned once.

    Meanwhile OWN_TOKENS has the node's rows of the table of words.
    """
    connection, ids = node.vocabulary.connection, node.tokens.lemma_ids
    below, above = (having_id(column, [*ids, *further_ids]) for column in ("lemma_id", "head_lemma_id"))
    is_other = f"NOT {among('lemma_id', [*ids, *further_ids])}"
    rows = " UNION ALL ".join(
        f"SELECT * EXCLUDE (head_type_id), {table == 'dv_words'} AS is_word FROM {table} WHERE {test} AND {node.scope}"
        for table in ("dv_words", "dv_more_edges")
        for test in (below, f"{above} AND {is_other}")
    )
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE dv_own_edges AS {rows};
        CREATE OR REPLACE TEMP TABLE {OWN_TOKENS} AS
        FROM dv_own_edges WHERE is_word AND {among("lemma_id", ids)} AND {node.tokens.test()}""")
    only = node.tokens.only and f"SELECT sentence_id, position FROM {OWN_TOKENS}"
    yield replace(node, tokens=replace(node.tokens, only=only), scope="true", edges="dv_own_edges")
    connection.execute(f"DROP TABLE dv_own_edges; DROP TABLE {OWN_TOKENS}")


def own_forms(connection: Connection) -> list[tuple[str, int]]:
    """Each form of OWN_TOKENS in the letter case that it usually has inside a sentence, and its frequency."""
    query = f"""
        SELECT arg_max(form, (inside, tokens, form)) AS usual, sum(tokens)::BIGINT AS frequency FROM (
            SELECT spelling, if(inside > 0 OR lemma <> word, form, spelling) AS form, sum(inside) AS inside,
            sum(tokens) AS tokens
            FROM (SELECT type_id, count(*) AS tokens, count_if(position > 1) AS inside FROM {OWN_TOKENS} GROUP BY 1)
            JOIN dv_types USING (type_id) GROUP BY 1, 2
        ) GROUP BY spelling ORDER BY frequency DESC, usual"""
    return connection.execute(query).fetchall()


def grouping_keys(connection: Connection) -> list[str]:
    """`genre`, or else two keys that sort most documents into a few groups."""
    query = f"""
        SELECT lower(key) AS name FROM (SELECT unnest(map_entries(meta), recursive := true) FROM documents)
        GROUP BY name HAVING count(DISTINCT value) > 1 AND (
            name = 'genre'
            OR count(DISTINCT value) <= {_MOST_VALUES} AND 2 * count(*) >= (SELECT count(*) FROM dv_documents)
        ) ORDER BY count(DISTINCT value), name"""
    keys = [name for (name,) in connection.execute(query).fetchall()]
    return ["genre"] if "genre" in keys else keys[:2]


def own_spread(connection: Connection, column: str, values: str, scope: str) -> list[tuple[str, int, int, int]]:
    """For each of `metadata_values`: the frequency of OWN_TOKENS, their documents, and the size of the whole group."""
    known, value = f" JOIN known USING ({column})", {"value": "value"}
    steps = {
        "known": f"FROM ({values}) WHERE value <> ''",
        "sizes": group_sizes(scope, value, known),
        "by_ids": by_ids(OWN_TOKENS, dict.fromkeys(["document_id", column])),
        "by_values": by_values("by_ids", value, known),
    }
    result = """
        SELECT value, coalesce(frequency, 0) AS hits, coalesce(documents, 0), tokens
        FROM sizes LEFT JOIN by_values USING (value) ORDER BY hits / tokens DESC, value"""
    query = chain(steps, result)
    return connection.execute(query).fetchall()


def phrasal_verbs(vocabulary: Vocabulary, verb: str) -> list[tuple[str, int, list[int]]]:
    """The words that the verb makes with a particle, with their tokens and lemma ids, the commonest first."""
    query = f"""
        WITH joined AS (
            SELECT word, pos FROM dv_lemmas WHERE pos = 'VERB' AND word <> {quoted(verb)} AND lemma_id IN (
                SELECT lemma_id FROM dv_types WHERE phrasal <> '' AND if(base = '', word, base_word) = {quoted(verb)}
            )
        )
        SELECT word, sum(tokens)::BIGINT AS frequency, list(DISTINCT lemma_id)
        FROM (FROM dv_lemmas SEMI JOIN joined USING (word, pos)) JOIN {vocabulary.sums} USING (lemma_id)
        GROUP BY word HAVING frequency > 0 ORDER BY frequency DESC, word"""
    return vocabulary.connection.execute(query).fetchall()


def as_written(connection: Connection, words: Collection[Word]) -> dict[str, str]:
    """Each word's label with its usual letter case.

    That is its lemma's, unless a parser lowered the lemma of a noun or an adjective that nearly always has capitals.
    """
    query = """
        WITH types AS (
            SELECT l.word, l.pos, l.lemma, t.form, t.spelling = l.word AS is_plain, sum(tokens) AS tokens
            FROM (FROM dv_lemmas WHERE word IN (SELECT unnest($words::TEXT[]))) AS l
            JOIN dv_types AS t USING (lemma_id) JOIN dv_type_sums USING (type_id) GROUP BY ALL
        ), lemmas AS (
            SELECT word, pos, arg_max(lemma, (tokens, lemma)) AS lemma
            FROM (SELECT word, pos, lemma, sum(tokens) AS tokens FROM types GROUP BY ALL) GROUP BY ALL
        ), forms AS (
            SELECT word, pos, arg_max(form, (tokens, form)) AS form
            FROM (SELECT word, pos, form, sum(tokens) AS tokens FROM types WHERE is_plain GROUP BY ALL)
            WHERE pos IN ('NOUN', 'PROPN', 'ADJ') GROUP BY ALL
            HAVING max(tokens) >= 0.8 * sum(tokens) AND (max(tokens) >= 3 OR pos = 'PROPN')
        )
        SELECT word, pos, coalesce(form, lemma) FROM lemmas LEFT JOIN forms USING (word, pos)"""
    rows = connection.execute(query, {"words": sorted(map(str, words))}).fetchall()
    found = {Word(word, pos).label: written for word, pos, written in rows}
    return {word.label: found.get(word.label, str(word)) for word in words}
