"""Hits in another order than the corpus's: good examples first, by the words beside them, or by a value."""

from collections.abc import Sequence

from dvindex.core.dates import date_parts
from dvindex.core.sql import as_number, chain, quoted
from dvindex.store.connections import Connection
from dvindex.store.graphs import among
from dvindex.store.hits import PLACES, Hit
from dvindex.store.subcorpus import metadata_values

OWN_VALUE = "=sort_value"  # the order of hits that bring that column; no metadata key has a =
_SIDE = 3  # so many words beside a hit decide its place
_WHOLE = r"""^[\p{Pi}\p{Ps}"'¿¡]?[\p{Lu}\p{Lt}\p{Lo}].*[.!?。！？؟।][\p{Pf}\p{Pi}"']?$"""
_ODD = r"[<>\[\]{}|\\^@#*_=~/\p{C}\p{So}]|www\.|\.\.\.|…|\p{Lu}{5}"


def example_scores(sentences: str) -> str:
    """A query for the `sentence_id` and the `score` of those in another: how well each would do in a dictionary.

    Whole and clean sentences score over 1. The best have 10 to 25 common words, few names, pronouns and numbers, and
    no first word that may point back.
    """
    wanted = f"WHERE sentence_id IN (SELECT sentence_id FROM ({sentences}))"
    return f"""
        SELECT
            sentence_id,
            (verbs > 0 AND regexp_matches(text, {quoted(_WHOLE)}) AND NOT regexp_matches(text, {quoted(_ODD)}))::INT
            + pow(0.88, greatest(10 - words, words - 25, 0)) * pow(0.8, rare + names) * pow(0.9, pronouns + numbers)
            * pow(0.93, marks) * pow(0.6, points_back) AS score
        FROM (
            SELECT
                sentence_id, count_if(pos <> 'PUNCT') AS words, count_if(pos = 'PUNCT') AS marks,
                count_if(pos IN ('VERB', 'AUX')) AS verbs, count_if(pos = 'PROPN') AS names,
                count_if(pos = 'PRON') AS pronouns, count_if(pos IN ('NUM', 'SYM', 'X')) AS numbers,
                count(*) FILTER (is_rare) AS rare, count_if(position = 1 AND may_point) AS points_back
            FROM (FROM dv_words {wanted})
            JOIN (
                SELECT type_id, pos, pos IN ('PRON', 'CCONJ', 'ADV') OR 'PronType=Dem' IN features AS may_point
                FROM dv_types
            ) USING (type_id)
            LEFT JOIN (
                SELECT lemma_id, sum(tokens) < 2 + (SELECT sum(tokens) FROM dv_sources) / 1e5 AS is_rare
                FROM dv_word_sums GROUP BY lemma_id
            ) USING (lemma_id)
            GROUP BY sentence_id
        ) JOIN (FROM dv_sentences {wanted}) USING (sentence_id)"""


def _ordering(connection: Connection, order: str, last: int) -> tuple[str, str]:
    """A join for `chosen`, and what to order by."""
    if order == "good":
        return f"JOIN ({example_scores('FROM chosen')}) USING (sentence_id)", "score DESC"
    if order in ("left", "right"):
        edge, sign = ("positions[1]", "-") if order == "left" else (f"positions[{last}]", "+")
        words = [f"max(spelling) FILTER (position = edge {sign} {step}) AS word{step}" for step in range(1, _SIDE + 1)]
        beside = f"""
            SELECT sentence_id AS own_sentence, edge, {", ".join(words)}
            FROM (SELECT DISTINCT sentence_id, {edge} AS edge FROM chosen)
            JOIN dv_words USING (sentence_id) JOIN dv_types USING (type_id)
            WHERE {sign}(position - edge) BETWEEN 0 AND {_SIDE} GROUP BY ALL"""
        by_words = ", ".join(f"word{step} NULLS FIRST" for step in range(1, _SIDE + 1))
        return f"JOIN ({beside}) ON own_sentence = sentence_id AND edge = {edge}", by_words
    join = ""
    if order != OWN_VALUE:
        column, values = metadata_values(connection, order)
        join = f"JOIN (SELECT {column}, value AS sort_value FROM ({values})) USING ({column})"
    number = as_number("sort_value")
    # A date is a list that begins with its year, so a bare year falls into place among dates.
    reading = rf"""
        CASE WHEN {number} IS NOT NULL THEN [{number}]
        WHEN regexp_matches(sort_value, '\d\d\d\d') THEN {date_parts("sort_value")} END"""
    return join, f"{reading}, lower(sort_value), sort_value"


def sorted_hits(
    connection: Connection, hits: str, order: str, drawn: Sequence[int] | None, places: range, last: int = 1
) -> list[Hit]:
    """The hits of a query at some places in this order. Ties stay in corpus order.

    The query also has each hit's `value`. `drawn` are the places of a sample in corpus order, and `last` says which of
    the `positions` ends the match.
    """
    in_corpus = "path, sentence_id, positions"
    sample = "" if drawn is None else among(f"row_number() OVER (ORDER BY {in_corpus}) - 1", list(drawn))
    join, first = _ordering(connection, order, last)
    chosen = f"FROM ({hits}) JOIN {PLACES} USING (document_id) {sample and f'QUALIFY {sample}'}"
    result = f"""
        SELECT sentence_id, positions, value FROM chosen {join}
        ORDER BY {first}, {in_corpus} LIMIT {len(places)} OFFSET {places.start}"""
    return [Hit(*row) for row in connection.execute(chain({"chosen": chosen}, result)).fetchall()]


def with_documents(hits: str) -> str:
    """A table of hits that lacks `document_id`, as a query that has it."""
    return f"SELECT h.*, document_id FROM {hits} AS h JOIN dv_sentences USING (sentence_id)"
