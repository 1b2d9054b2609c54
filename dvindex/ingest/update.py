"""Keeping the ledger, the sentences and every space in step as sources come, change and go."""

import json
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from dvindex.core.columns import META
from dvindex.counting.catalogue import read_countings
from dvindex.counting.facts import count_ranges
from dvindex.counting.manage import recount_outdated
from dvindex.ingest.metadata import given_to
from dvindex.store.cache import clear_cache
from dvindex.store.database import Connection, Database, registered
from dvindex.store.ledger import Ledger, Source
from dvindex.store.runs import fold_runs


class Update:
    def __init__(self, database: Database, connection: Connection) -> None:
        recount_outdated(connection)
        connection.commit()
        connection.begin()
        self.database, self.connection = database, connection
        self.ledger = Ledger(connection)
        self.countings = read_countings(connection)
        # A subcorpus depends on metadata that a single block may not hold, so it is counted once that is stored.
        self.whole = {counts_id: each for counts_id, each in self.countings.items() if not each.where}
        self.subcorpora = {counts_id: each for counts_id, each in self.countings.items() if each.where}

    def documents(self, sources: Sequence[Source]) -> dict[int, list[tuple[int, str | None]]]:
        """Each source's documents, as id and name."""
        found = defaultdict(list)
        query = "SELECT source_id, document_id, name FROM dv_documents WHERE source_id IN (SELECT unnest(?))"
        for source_id, *document in self.connection.execute(query, [[each.source_id for each in sources]]).fetchall():
            found[source_id].append(tuple(document))
        return found

    def admit(self, sources: Sequence[Source]) -> None:
        """Finish sources whose sentences and whole-corpus counts have been written."""
        self._store_given([source for source in sources if source.given != "{}"])
        count_ranges(self.connection, self.subcorpora, [source.sentence_ids for source in sources])

    def change_given(self, given: dict[int, str]) -> None:
        sources = [self.ledger.sources[source_id] for source_id in given]
        count_ranges(self.connection, self.subcorpora, [source.sentence_ids for source in sources], sign=-1)
        for source in sources:
            source.given = given[source.source_id]
            self.ledger.put(source)
        self.admit(sources)

    def _store_given(self, sources: Sequence[Source]) -> None:
        if not sources:
            return
        documents, ids, values = self.documents(sources), [], []
        for source in sources:
            given = json.loads(source.given)
            for document_id, name in documents[source.source_id]:
                ids.append(document_id)
                values.append(list(given_to(given, name).items()))
        with registered(
            self.connection,
            dv_new=pa.table({"id": pa.array(ids, pa.int64()), "meta": pa.array(values, META)}),
        ):
            self.connection.execute(
                "UPDATE dv_documents SET given = dv_new.meta FROM dv_new WHERE document_id = dv_new.id"
            )

    def _remove_unnamed(self) -> None:
        sources = self.ledger.unnamed()
        if not sources:
            return
        ranges = [source.sentence_ids for source in sources]
        count_ranges(self.connection, self.countings, ranges, sign=-1)
        gone = "source_id IN (SELECT unnest($ids))"
        first, stop = min(each.start for each in ranges), max(each.stop for each in ranges)
        theirs = f"document_id IN (SELECT document_id FROM dv_documents WHERE {gone})"
        for statement in (
            f"DELETE FROM dv_sentences WHERE sentence_id >= {first} AND sentence_id < {stop} AND {theirs}",
            f"DELETE FROM dv_documents WHERE {gone}",
            f"DELETE FROM dv_rejects WHERE {gone}",
        ):
            self.connection.execute(statement, {"ids": [source.source_id for source in sources]})
        for source in sources:
            self.ledger.forget(source)

    def commit(self) -> None:
        """Take out whatever no path names any more, and end the transaction."""
        self._remove_unnamed()
        fold_runs(self.connection)
        changed = self.ledger.save()
        self.connection.commit()
        self.connection.begin()
        if changed:
            clear_cache(self.database.path)
