"""Keeping the ledger, the sentences and every space in step as sources come, change and go."""

import json
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.columns import META
from dvindex.counting.catalogue import read_countings
from dvindex.counting.definition import Counting
from dvindex.counting.facts import count_stored
from dvindex.counting.manage import recount_outdated
from dvindex.ingest.metadata import given_to
from dvindex.store.cache import clear_cache
from dvindex.store.ledger import Ledger, Source
from dvindex.store.runs import fold_runs
from dvindex.store.sources import delete_sources, documents_of, store_given
from dvindex.store.subcorpus import select_sentences
from dvindex.store.transaction import Transaction


class Update:
    def __init__(self, transaction: Transaction) -> None:
        recount_outdated(transaction)
        transaction.commit()
        self.transaction, self.connection = transaction, transaction.connection
        self.ledger = Ledger(self.connection)
        self.countings = read_countings(self.connection)
        # A subcorpus depends on metadata that a single block may not hold, so it is counted once that is stored.
        self.whole = {counts_id: counting for counts_id, counting in self.countings.items() if not counting.where}
        self.subcorpora = {counts_id: counting for counts_id, counting in self.countings.items() if counting.where}

    def documents(self, sources: Sequence[Source]) -> dict[int, list[tuple[int, str | None]]]:
        return documents_of(self.connection, sources)

    def _sentences(self, counting: Counting, sources: Sequence[Source]) -> tuple[Array, Array]:
        return select_sentences(self.connection, counting.where, [source.sentence_ids for source in sources])

    def _count(self, countings: dict[int, Counting], sentences: tuple[Array, Array], sign: int) -> None:
        count_stored(self.connection, countings, sentences, sign, between=self.transaction.make_way)

    def admit(self, sources: Sequence[Source]) -> None:
        """Finish sources whose sentences and whole-corpus counts have been written."""
        self._store_given({source.source_id: source.given for source in sources if source.given != "{}"})
        for counts_id, counting in self.subcorpora.items() if sources else ():
            self._count({counts_id: counting}, self._sentences(counting, sources), 1)

    def change_given(self, given: dict[int, str]) -> None:
        """Subcorpora gain and lose the sentences that the new metadata moves."""
        sources = [self.ledger.sources[source_id] for source_id in given]
        if not sources:
            return
        if self.subcorpora:
            self._store_given(given)
            after = [self._sentences(counting, sources) for counting in self.subcorpora.values()]
            self._store_given({source.source_id: source.given for source in sources})  # for readers, while we count
            for (counts_id, counting), new in zip(self.subcorpora.items(), after, strict=True):
                old = self._sentences(counting, sources)
                for (ids, tokens), (others, _), sign in ((old, new, -1), (new, old, 1)):
                    moved = ~np.isin(ids, others)
                    self._count({counts_id: counting}, (ids[moved], tokens[moved]), sign)
        self.transaction.only_appended = False
        self._store_given(given)
        for source in sources:
            source.given = given[source.source_id]
            self.ledger.put(source)

    def _store_given(self, given: dict[int, str]) -> None:
        if not given:
            return
        ids, values = [], []
        for source_id, documents in self.documents([self.ledger.sources[source_id] for source_id in given]).items():
            by_name = json.loads(given[source_id])
            for document_id, name in documents:
                ids.append(document_id)
                values.append(list(given_to(by_name, name).items()))
        store_given(self.connection, pa.table({"id": pa.array(ids, pa.int64()), "meta": pa.array(values, META)}))

    def _remove_unnamed(self) -> None:
        sources = self.ledger.unnamed()
        if not sources:
            return
        if self.whole:
            self._count(self.whole, self._sentences(Counting(), sources), -1)
        for counts_id, counting in self.subcorpora.items():
            self._count({counts_id: counting}, self._sentences(counting, sources), -1)
        delete_sources(self.connection, sources)
        for source in sources:
            self.ledger.forget(source)

    def commit(self) -> None:
        """Take out whatever no path names any more, and make all changes last."""
        self._remove_unnamed()
        fold_runs(self.connection)
        changed = self.ledger.save()
        self.transaction.commit()
        if changed:
            clear_cache(self.transaction.path)
