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
from dvindex.store.tallies import by_ids, by_values, group_sizes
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
        sizes = group_sizes(self.scope, {"value": "value"}, f" JOIN ({self.query}) USING ({self.id})")
        query = f"""
            SELECT value, {date_parts("value")}, TRY_CAST(value AS DECIMAL(38, 10))::DOUBLE, tokens
            FROM ({sizes}) ORDER BY value"""
        return [Value(*row) for row in self.connection.execute(query).fetchall()]

    def _steps(self, periods: Mapping[str, int], lemmas: str) -> dict[str, str]:
        """They end in `hits`, which are the tokens of these lemmas with their `period`."""
        return {
            "periods": f"SELECT unnest({quoted(list(periods))}) AS value, unnest({list(periods.values())}) AS period",
            # Left to itself, DuckDB would carry each document's date through the whole corpus as text.
            "dated": f"MATERIALIZED SELECT {self.id}, period FROM ({self.query}) JOIN periods USING (value)",
            "items": f"MATERIALIZED {lemmas}",
            "hits": f"FROM ({word_tokens(self.scope)}) JOIN items USING (lemma_id) JOIN dated USING ({self.id})",
        }

    def counts(
        self, periods: Mapping[str, int], tags: Collection[str], least: int, lemma_ids: list[int] | None
    ) -> dict[str, Array]:
        """`item`, `period` and `frequency`. An item is a word, known by the first of its lemmas' ids.

        Without `lemma_ids` it has all words that occur at least so often in the whole corpus.
        """
        wanted = listed_words(tags) if lemma_ids is None else among("lemma_id", lemma_ids)
        lemmas = f"""
            SELECT lemma_id, item FROM dv_lemmas JOIN (
                SELECT word, pos, min(lemma_id) AS item FROM dv_word_sums JOIN dv_lemmas USING (lemma_id)
                GROUP BY word, pos HAVING sum(tokens) >= {int(least)}
            ) USING (word, pos) WHERE {wanted}"""
        steps = self._steps(periods, lemmas) | {"by_ids": by_ids("hits", ["lemma_id", "period"])}
        keys = {"item": "item", "period": "period"}
        result = by_values("by_ids", keys, " JOIN items USING (lemma_id)", with_documents=False)
        return self.connection.execute(chain(steps, result)).fetchnumpy()

    def described(self, periods: Mapping[str, int], items: list[int]) -> dict[int, tuple[str, str, int]]:
        """Each item's word, its tag and its number of documents."""
        lemmas = f"""
            SELECT own.lemma_id AS item, alike.* FROM (FROM dv_lemmas WHERE {among("lemma_id", items)}) AS own
            JOIN dv_lemmas AS alike USING (word, pos)"""
        steps = self._steps(periods, lemmas) | {"by_ids": by_ids("hits", ["lemma_id", "document_id"])}
        result = by_values("by_ids", {name: name for name in ("item", "word", "pos")}, " JOIN items USING (lemma_id)")
        rows = self.connection.execute(chain(steps, result)).fetchall()
        return {item: (word, pos, documents) for item, word, pos, _, documents in rows}
