"""Words counted by the period to which a metadata key assigns their sentences."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from dvindex.core.dates import date_parts
from dvindex.core.sql import as_number, chain
from dvindex.store.connections import Connection, registered
from dvindex.store.graphs import among
from dvindex.store.keyness import listed_words
from dvindex.store.tables import fetch
from dvindex.store.tallies import by_ids, by_values, group_sizes
from dvindex.store.vocabulary import word_tokens

type Periods = Sequence[int | None]  # the number of the period of each of a timeline's `values`


class Value(NamedTuple):
    """All the values that read alike, such as the times of one day."""

    text: str | None  # one of them
    date: list[int] | None
    number: float | None
    tokens: int


@dataclass(frozen=True)
class Timeline:
    connection: Connection
    id: str  # these two as `metadata_values` gives them
    query: str
    scope: str

    @cached_property
    def _readings(self) -> pa.Table:
        sizes = group_sizes(self.scope, {self.id: self.id, "value": "value"}, f" JOIN ({self.query}) USING ({self.id})")
        query = f"""
            WITH sizes AS MATERIALIZED ({sizes}), readings AS (
                SELECT value, {date_parts("value")} AS date, {as_number("value")}::DOUBLE AS number
                FROM (SELECT DISTINCT value FROM sizes)
            )
            SELECT min(value) AS text, date, number, sum(tokens)::BIGINT AS tokens, list({self.id}) AS ids
            FROM sizes LEFT JOIN readings USING (value)
            GROUP BY date, number, if(date IS NULL AND number IS NULL, value, NULL) ORDER BY text"""
        return fetch(self.connection, query)

    def values(self) -> list[Value]:
        """The key's values in the subcorpus, each read both ways."""
        return [Value(**row) for row in self._readings.select(Value._fields).to_pylist()]

    def _run(self, periods: Periods, lemmas: str, ids: list[str], result: str) -> pa.Table:
        """The result reads `by_ids`, which counts these lemmas' tokens. Those have a `period`."""
        dated = pa.table({"ids": self._readings["ids"], "period": pa.array(periods, pa.int32())})
        steps = {
            "dated": f"MATERIALIZED SELECT unnest(ids) AS {self.id}, period FROM dv_dated WHERE period IS NOT NULL",
            "items": f"MATERIALIZED {lemmas}",
            "hits": f"FROM ({word_tokens(self.scope)}) JOIN items USING (lemma_id) JOIN dated USING ({self.id})",
            "by_ids": by_ids("hits", ids),
        }
        with registered(self.connection, dv_dated=dated):
            return fetch(self.connection, chain(steps, result))

    def counts(self, periods: Periods, tags: Collection[str], least: int, lemma_ids: list[int] | None) -> pa.Table:
        """`item`, `period` and `frequency`. An item is a word, known by the first of its lemmas' ids.

        Without `lemma_ids` it has all words that occur at least so often in the whole corpus.
        """
        wanted = listed_words(tags) if lemma_ids is None else among("lemma_id", lemma_ids)
        lemmas = f"""
            SELECT lemma_id, item FROM dv_lemmas JOIN (
                SELECT word, pos, min(lemma_id) AS item FROM dv_word_sums JOIN dv_lemmas USING (lemma_id)
                GROUP BY word, pos HAVING sum(tokens) >= {int(least)}
            ) USING (word, pos) WHERE {wanted}"""
        keys = {"item": "item", "period": "period"}
        result = by_values("by_ids", keys, " JOIN items USING (lemma_id)", with_documents=False)
        return self._run(periods, lemmas, ["lemma_id", "period"], result)

    def described(self, periods: Periods, items: list[int]) -> dict[int, tuple[str, str, int]]:
        """Each item's word, its tag and its number of documents."""
        lemmas = f"""
            SELECT own.lemma_id AS item, alike.* FROM (FROM dv_lemmas WHERE {among("lemma_id", items)}) AS own
            JOIN dv_lemmas AS alike USING (word, pos)"""
        result = by_values("by_ids", {name: name for name in ("item", "word", "pos")}, " JOIN items USING (lemma_id)")
        rows = self._run(periods, lemmas, ["lemma_id", "document_id"], result).to_pylist()
        return {row["item"]: (row["word"], row["pos"], row["documents"]) for row in rows}
