"""Upgrading an index of format 1: its stored parses take the way that an ingest's do, so it equals a fresh build."""

import json
from collections.abc import Iterator
from itertools import batched

import numpy as np

from dvindex.core.arrays import Array, offsets, slices, spread
from dvindex.core.batch import Batch
from dvindex.core.parallel import in_parallel
from dvindex.core.parse import Parse
from dvindex.counting.catalogue import COUNTING_VERSION, read_catalogue, read_countings
from dvindex.counting.facts import count_stored
from dvindex.grammar import language as languages
from dvindex.grammar import scheme as schemes
from dvindex.grammar.canonical import canonical_batch
from dvindex.ingest.blocks import Grammar
from dvindex.store import sentences as stored
from dvindex.store.connections import Connection
from dvindex.store.ledger import Ledger, Source
from dvindex.store.old_parses import old_parse, old_sentences
from dvindex.store.runs import fold_runs
from dvindex.store.spaces import Part, put_counting, put_definition
from dvindex.store.subcorpus import select_sentences
from dvindex.store.transaction import Transaction

_BATCHES_A_WRITE = 4


def upgrade_index(transaction: Transaction) -> None:
    """The migration has made the new tables, and emptied the counts."""
    ledger = Ledger(transaction.connection)
    _derive_words(transaction, sorted(ledger.sources.values(), key=lambda source: source.first_sentence))
    for source in ledger.sources.values():
        ledger.put(source)
    ledger.save()
    _recount(transaction.connection)
    _restate_definitions(transaction.connection)


def _derive_words(transaction: Transaction, sources: list[Source]) -> None:
    connection = transaction.connection
    ids, documents, tokens = old_sentences(connection)
    for source in sources:
        source.language = languages.UNDETERMINED
    sources = [source for source in sources if source.sentences]
    bounds = offsets(np.array([source.sentences for source in sources]))
    _recognise_languages(connection, sources, ids, tokens, bounds)
    grammars = [Grammar(_scheme(source), source.language) for source in sources]
    # One write takes consecutive ids, and one batch has one grammar.
    gaps = np.flatnonzero(np.diff(ids) > 1) + 1
    changes = [bounds[i] for i in range(1, len(sources)) if grammars[i] != grammars[i - 1]]

    def parses(parts: list[Array]) -> Iterator[tuple[Parse, Grammar]]:
        for part in parts:
            yield old_parse(connection, ids[part]), grammars[np.searchsorted(bounds, part[0], "right") - 1]

    for stretch in np.split(np.arange(len(ids)), gaps) if len(ids) else ():
        runs = np.split(stretch, [change - stretch[0] for change in changes if stretch[0] < change <= stretch[-1]])
        parts = (run[part] for run in runs for part in slices(tokens[run], stored.BATCH_WORDS))
        for written in batched(parts, _BATCHES_A_WRITE, strict=False):
            batches = list(in_parallel(_canonical, parses(list(written)), transaction.threads))
            stored.store_batches(transaction, batches, int(ids[written[0][0]]), documents[np.concatenate(written)])


def _scheme(source: Source) -> str:
    return json.loads(source.options).get("scheme") or source.scheme


def _canonical(read: tuple[Parse, Grammar]) -> Batch:
    parse, grammar = read
    return canonical_batch(parse, schemes.load(grammar.scheme), languages.load(grammar.language))


def _recognise_languages(
    connection: Connection, sources: list[Source], ids: Array, tokens: Array, bounds: Array
) -> None:
    """`bounds` are the sentences at which the sources begin and end."""
    before = offsets(tokens)
    ends = np.minimum(np.searchsorted(before, before[bounds[:-1]] + schemes.SAMPLE_WORDS), bounds[1:])
    for part in slices(before[ends] - before[bounds[:-1]], stored.BATCH_WORDS):
        sizes = (ends - bounds[:-1])[part]
        parse = old_parse(connection, ids[spread(bounds[part], sizes)])
        usual = [schemes.load(_scheme(source)).language for source in sources[part]]
        found = languages.recognise(parse, parse.starts[offsets(sizes)], usual)
        for source, language in zip(sources[part], found, strict=True):
            source.language = language


def _restate_definitions(connection: Connection) -> None:
    """With the options that have been added since, at the values that change nothing."""
    for name, space in read_catalogue(connection).spaces.items():
        put_definition(connection, name, json.dumps(space.definition.to_dict()))


def _recount(connection: Connection) -> None:
    countings = read_countings(connection)
    for where in {counting.where for counting in countings.values()}:
        alike = {counts_id: counting for counts_id, counting in countings.items() if counting.where == where}
        count_stored(connection, alike, select_sentences(connection, where))
    for counts_id, counting in countings.items():
        put_counting(connection, Part(counts_id, counting.scale), counting.key, COUNTING_VERSION)
    fold_runs(connection)
