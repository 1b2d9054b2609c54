"""Adding, dropping and recounting spaces."""

import json
import re
from dataclasses import replace

from dvindex.core.errors import DvindexError, StoredSentenceError, UsageError, notes, parameter, some
from dvindex.counting.catalogue import COUNTING_VERSION, read_catalogue, read_countings
from dvindex.counting.definition import Counting, Definition
from dvindex.counting.facts import count_stored
from dvindex.patterns.templates import parse_templates
from dvindex.store.connections import Connection
from dvindex.store.ledger import Ledger
from dvindex.store.runs import delete_runs, fold_runs
from dvindex.store.spaces import Part, put_counting, put_space
from dvindex.store.subcorpus import select_sentences, select_subcorpus, settled
from dvindex.store.transaction import Transaction
from dvindex.store.vocabulary import labels_and_tags


def add_space(
    transaction: Transaction, name: str, definition: Definition, *, replacing: bool = False, allow_empty: bool = False
) -> None:
    if not re.fullmatch(r"[^\x00-\x1f]{1,200}", name):
        raise UsageError("A space's name is 1 to 200 printable characters.")
    connection = transaction.connection
    earlier = None if replacing else read_catalogue(connection).spaces.get(name)
    if not allow_empty and not (earlier and _text(earlier.definition) == _text(definition)):
        first, *beside = (replace(part, where=settled(connection, part.where)) for part in definition.parts)
        definition = replace(definition, counting=first, beside=tuple(beside))
    if earlier:
        if _text(earlier.definition) == _text(definition):
            return
        advice = f"Give {parameter('replace', True)}, or another name."
        raise DvindexError(f"A space named {name!r} exists, with another definition. {advice}")
    if replacing:
        transaction.only_appended = False
        put_space(connection, name, None)
    recount_outdated(transaction)
    ids, new = {counting.key: counts_id for counts_id, counting in read_countings(connection).items()}, {}
    for counting in definition.parts:
        if counting.key not in ids:
            ids[counting.key] = counts_id = max(ids.values(), default=0) + 1
            new[counts_id] = counting
            if allow_empty:
                sentences = select_sentences(connection, counting.where)
            else:
                sentences = select_subcorpus(connection, counting.where, is_stored=True)
            try:
                matched = count_stored(connection, {counts_id: counting}, sentences, between=transaction.make_way)
            except StoredSentenceError as error:
                raise Ledger(connection).located(error) from None
            if counting.templates and len(sentences[0]) and (definition.context == "templates" or not matched):
                _report_unmatched(connection, counting, matched)
    transaction.only_appended = False
    for counts_id, counting in new.items():
        put_counting(connection, Part(counts_id, counting.scale), counting.key, COUNTING_VERSION)
    parts = [(ids[counting.key], definition.prefix(number)) for number, counting in enumerate(definition.parts)]
    put_space(connection, name, _text(definition), parts)
    fold_runs(connection)


def _text(definition: Definition) -> str:
    return json.dumps(definition.to_dict())


def _report_unmatched(connection: Connection, counting: Counting, matched: set[int]) -> None:
    unmatched = [template for template in parse_templates(counting.templates) if template.line not in matched]
    if not unmatched:
        return
    relations, tags = labels_and_tags(connection, counting.graph == "canonical")
    listed = "".join(f"\n  line {template.line}: {template.text}" for template in unmatched[:20])
    notes.warning(
        f"These templates match nothing ({len(unmatched)}):{listed}\n"
        "Steps are read from the target outward: > goes to a dependent, and < to the head.\n"
        f"The {counting.graph} graph has the relations: {some(relations, 80)}.\n"
        f"Its parts of speech are: {some(tags, 80)}."
    )


def drop_space(transaction: Transaction, name: str) -> None:
    read_catalogue(transaction.connection).space(name)
    transaction.only_appended = False
    put_space(transaction.connection, name, None)


def recount_outdated(transaction: Transaction) -> None:
    """Recount what another version of the counting code has counted, before anything is added to it."""
    connection = transaction.connection
    for counts_id, counting in read_countings(connection, outdated=True).items():
        notes.warning("Recounting a space that another version of dvindex counted.")
        transaction.only_appended = False
        delete_runs(connection, counts_id)
        count_stored(connection, {counts_id: counting}, select_sentences(connection, counting.where))
        put_counting(connection, Part(counts_id, counting.scale), counting.key, COUNTING_VERSION)
