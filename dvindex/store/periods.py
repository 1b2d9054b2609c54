"""Words counted by the period to which a metadata key assigns their sentences."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from dvindex.core.arrays import Array
from dvindex.core.dates import date_parts
from dvindex.core.sql import chain, quoted
from dvindex.store.connections import Connection
from dvindex.store.graphs import among
from dvindex.store.keyness import listed_words
from dvindex.store.vocabulary import word_tokens


class Value(NamedTuple):
    text: str | None
    date: list[int] | None
    number: float | None
    tokens: int


@dataclass(frozen=True)
class Timeline:
    connection: Connection
    id: str  # these two as `metadata_values` gives them
    query: str
    scope: str

    def values(self) -> list[Value]:
        """Each of the key's values in the subcorpus, read both ways."""
        query = f"""
            SELECT value, {date_parts("value")}, TRY_CAST(value AS DECIMAL(38, 10))::DOUBLE, tokens
            FROM (
                SELECT value, sum(tokens) AS tokens
                FROM (FROM dv_sentences WHERE {self.scope}) JOIN ({self.query}) USING ({self.id}) GROUP BY value
            ) ORDER BY value"""
        return [Value(*row) for row in self.connection.execute(query).fetchall()]

    def _steps(self, periods: Mapping[str, int]) -> dict[str, str]:
        return {
            "periods": f"SELECT unnest({quoted(list(periods))}) AS value, unnest({list(periods.values())}) AS period",
            "dated": f"SELECT {self.id}, period FROM ({self.query}) JOIN periods USING (value)",
        }

    def counts(
        self, periods: Mapping[str, int], tags: Collection[str], least: int, lemma_ids: list[int] | None
    ) -> dict[str, Array]:
        """`item`, `period` and `frequency`. An item is a word, known by the first of its lemmas' ids.

        Without `lemma_ids` it has all words that occur at least so often in the whole corpus.
        """
        wanted = listed_words(tags) if lemma_ids is None else among("lemma_id", lemma_ids)
        steps = self._steps(periods) | {
            "items": f"""
                SELECT min(lemma_id) AS item, unnest(list(DISTINCT lemma_id)) AS lemma_id
                FROM dv_word_sums JOIN dv_lemmas USING (lemma_id) WHERE {wanted}
                GROUP BY word, pos HAVING sum(tokens) >= {int(least)}""",
        }
        result = f"""
            SELECT item, period, count(*) AS frequency
            FROM ({word_tokens(self.scope)}) JOIN items USING (lemma_id) JOIN dated USING ({self.id}) GROUP BY ALL"""
        return self.connection.execute(chain(steps, result)).fetchnumpy()

    def described(self, periods: Mapping[str, int], items: list[int]) -> dict[int, tuple[str, str, str, int]]:
        """Each item's word, its tag, its lemma in the commonest letter case, and its number of documents."""
        steps = self._steps(periods) | {
            "items": f"""
                SELECT own.lemma_id AS item, alike.* FROM (FROM dv_lemmas WHERE {among("lemma_id", items)}) AS own
                JOIN dv_lemmas AS alike USING (word, pos)""",
            "by_document": f"""
                SELECT lemma_id, document_id, count(*) AS k
                FROM ({word_tokens(self.scope)}) SEMI JOIN items USING (lemma_id) SEMI JOIN dated USING ({self.id})
                GROUP BY ALL""",
        }
        result = """
            SELECT item, word, pos, arg_min(lemma, (-tokens, lemma)), count(DISTINCT document_id)
            FROM (SELECT *, sum(k) OVER (PARTITION BY lemma_id) AS tokens FROM by_document) JOIN items USING (lemma_id)
            GROUP BY ALL"""
        return {row[0]: row[1:] for row in self.connection.execute(chain(steps, result)).fetchall()}
