"""Counts into the fact table: added, subtracted, or counted afresh from the stored sentences."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, sum_by, tally
from dvindex.core.parallel import in_parallel
from dvindex.counting.count import Counts, count_batch
from dvindex.counting.definition import Counting
from dvindex.store.database import Connection, one
from dvindex.store.runs import TABLES, append_run
from dvindex.store.sentences import load_batches
from dvindex.store.subcorpus import select_sentences
from dvindex.store.tables import intern

RUN_CELLS = 6_000_000


def add_counts(connection: Connection, batches: Sequence[dict[int, Counts]], sign: int = 1) -> None:
    """Append one run for each counting."""
    counts = {counts_id: [batch[counts_id] for batch in batches] for counts_id in batches[0]}
    if not counts:
        return
    all_ids = iter(
        intern(connection, "dv_terms", "term_id", [part.terms for parts in counts.values() for part in parts])
    )
    for counts_id, parts in counts.items():
        ids = [next(all_ids) for _ in parts]
        size = max(int(each.max()) for each in ids) + 1
        renamed = ([*map(own.take, part.keys), part.count] for part, own in zip(parts, ids, strict=True))
        target, relation, context, count = tally(*renamed)
        count *= sign
        cells = {"target": target, "relation": relation, "context": context, "count": count}
        append_run(connection, "dv_cells", counts_id, pa.table(cells))

        tokens = sum_by(np.concatenate(ids), np.concatenate([part.tokens for part in parts]), size) * sign
        targets = np.flatnonzero(tokens)
        sums = {"target": targets, "count": sum_by(target, count, size)[targets], "tokens": tokens[targets]}
        append_run(connection, "dv_target_sums", counts_id, pa.table(sums))

        if relation.any():
            relation, context, count = tally([relation, context, count])
        else:
            count = sum_by(context, count, size)
            context = np.flatnonzero(count)
            relation, count = np.zeros_like(context), count[context]
        sums = {"relation": relation, "context": context, "count": count}
        append_run(connection, "dv_basis_sums", counts_id, pa.table(sums))
        totals = pa.table(tally([relation, count]), ["relation", "count"])
        append_run(connection, "dv_relation_sums", counts_id, totals)


def _runs(counts: Iterable[dict[int, Counts]]) -> Iterator[list[dict[int, Counts]]]:
    run, cells = [], 0
    for part in counts:
        run.append(part)
        cells += sum(len(each.count) + len(each.terms) for each in part.values())
        if cells > RUN_CELLS:
            yield run
            run, cells = [], 0
    if run:
        yield run


def count_stored(
    connection: Connection, countings: dict[int, Counting], sentences: tuple[Array, Array], sign: int = 1
) -> set[int]:
    """Count stored sentences into countings, and return the lines of the templates that matched."""
    threads = one(connection, "SELECT current_setting('threads')")
    matched: set[int] = set()
    batches = load_batches(connection, *sentences)
    for run in _runs(in_parallel(partial(count_batch, countings=countings), batches, threads)):
        add_counts(connection, run, sign)
        matched.update(*(each.matched for part in run for each in part.values()))
    return matched


def count_ranges(
    connection: Connection, countings: dict[int, Counting], ranges: Sequence[range], sign: int = 1
) -> None:
    for counts_id, counting in countings.items() if ranges else ():
        count_stored(connection, {counts_id: counting}, select_sentences(connection, counting.where, ranges), sign)


def shadow_counts(connection: Connection) -> str:
    """Hide the count tables behind empty temporary ones, so that a read-only connection can count.

    Returns the SQL name of the schema that has the stored ones.
    """
    stored = '"{}".main'.format(one(connection, "SELECT current_database()").replace('"', '""'))
    for table in (*TABLES, "dv_runs", "dv_terms"):
        connection.execute(f"CREATE TEMP TABLE {table} AS FROM {stored}.{table} WHERE {table == 'dv_terms'}")
    return stored
