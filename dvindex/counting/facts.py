"""Counts into the fact table: added, subtracted, or counted afresh from the stored sentences."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dvindex.core.arrays import Array, sum_by, tally
from dvindex.core.parallel import in_parallel
from dvindex.counting.count import Counts, count_batch
from dvindex.counting.definition import Counting
from dvindex.store.connections import Connection, one
from dvindex.store.runs import append_run
from dvindex.store.sentences import load_batches
from dvindex.store.tables import intern

RUN_CELLS = 6_000_000


class Run(NamedTuple):
    table: str
    counts_id: int
    rows: pa.Table


def add_counts(
    connection: Connection,
    batches: Sequence[dict[int, Counts]],
    sign: int = 1,
    meanwhile: Callable[[], None] = lambda: None,
) -> None:
    """Append one run for each counting. The sums need no connection, so other writing may be done `meanwhile`."""
    counts = {counts_id: [batch[counts_id] for batch in batches] for counts_id in batches[0]}
    terms = [part.terms for parts in counts.values() for part in parts]
    all_ids = iter(intern(connection, "terms", terms) if terms else ())
    ids = {counts_id: [next(all_ids) for _ in parts] for counts_id, parts in counts.items()}
    with ThreadPoolExecutor(1) as summing:
        sums = [summing.submit(list, _runs(number, counts[number], ids[number], sign)) for number in counts]
        meanwhile()
        for table, counts_id, rows in chain.from_iterable(map(Future.result, sums)):
            append_run(connection, table, counts_id, rows)


def _runs(counts_id: int, parts: Sequence[Counts], ids: Sequence[Array], sign: int) -> Iterator[Run]:
    """The cells and their marginals. `ids` has the stored ids of each part's terms."""
    size = max(int(own.max()) for own in ids) + 1
    renamed = ([*map(own.take, part.keys), part.count] for part, own in zip(parts, ids, strict=True))
    target, relation, context, count = tally(*renamed)
    count *= sign
    cells = {"target": target, "relation": relation, "context": context, "count": count}
    yield Run("cells", counts_id, pa.table(cells))

    tokens = sum_by(np.concatenate(ids), np.concatenate([part.tokens for part in parts]), size) * sign
    targets = np.flatnonzero(tokens)
    sums = {"target": targets, "count": sum_by(target, count, size)[targets], "tokens": tokens[targets]}
    yield Run("target_sums", counts_id, pa.table(sums))

    if relation.any():
        relation, context, count = tally([relation, context, count])
    else:
        count = sum_by(context, count, size)
        context = np.flatnonzero(count)
        relation, count = np.zeros_like(context), count[context]
    yield Run("basis_sums", counts_id, pa.table({"relation": relation, "context": context, "count": count}))
    yield Run("relation_sums", counts_id, pa.table(tally([relation, count]), ["relation", "count"]))


def count_stored(
    connection: Connection,
    countings: dict[int, Counting],
    sentences: tuple[Array, Array],
    sign: int = 1,
    *,
    into: Connection | None = None,
    between: Callable[[], None] = lambda: None,
) -> set[int]:
    """Count stored sentences, into their own index or another. Returns the lines of the templates that matched.

    `between` is called after each batch, when no query is running.
    """
    threads = one(connection, "SELECT current_setting('threads')")
    matched: set[int] = set()
    run: list[dict[int, Counts]] = []
    for counts in in_parallel(partial(count_batch, countings=countings), load_batches(connection, *sentences), threads):
        run.append(counts)
        matched.update(*(part.matched for part in counts.values()))
        if sum(len(part.count) + len(part.terms) for batch in run for part in batch.values()) > RUN_CELLS:
            add_counts(into or connection, run, sign)
            run = []
        between()
    if run:
        add_counts(into or connection, run, sign)
    return matched
