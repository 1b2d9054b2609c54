"""Adding, dropping and recounting spaces."""

import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError, StoredSentenceError, notes, some
from dvindex.counting.catalogue import COUNTING_VERSION, Part, StoredSpace, read_catalogue, read_countings
from dvindex.counting.definition import Counting, Definition
from dvindex.counting.facts import count_stored, shadow_counts
from dvindex.counting.walk import scale_of
from dvindex.patterns.templates import parse_templates
from dvindex.store.database import Connection, one
from dvindex.store.ledger import Ledger
from dvindex.store.runs import delete_runs, fold_runs
from dvindex.store.subcorpus import select_sentences, select_subcorpus, settled


def add_space(connection: Connection, name: str, definition: Definition, allow_empty: bool = False) -> None:
    if not re.fullmatch(r"[^\x00-\x1f]{1,200}", name):
        raise DvindexError("A space's name is 1 to 200 printable characters.")
    spaces = read_catalogue(connection).spaces
    if not allow_empty and not (name in spaces and _same(spaces[name].definition, definition)):
        first, *beside = (replace(part, where=settled(connection, part.where)) for part in definition.parts)
        definition = replace(definition, counting=first, beside=tuple(beside))
    if name in spaces:
        if _same(spaces[name].definition, definition):
            return
        raise DvindexError(f"A space named {name!r} exists, with another definition. Give --replace, or another name.")
    recount_outdated(connection)
    known = {counting.key: counts_id for counts_id, counting in read_countings(connection).items()}
    for part, counting in enumerate(definition.parts):
        if counting.key not in known:
            known[counting.key] = counts_id = max(known.values(), default=0) + 1
            row = [counts_id, counting.key, scale_of(counting), COUNTING_VERSION]
            connection.execute("INSERT INTO dv_countings VALUES (?, ?, ?, ?)", row)
            sentences = (select_sentences if allow_empty else select_subcorpus)(connection, counting.where)
            try:
                matched = count_stored(connection, {counts_id: counting}, sentences)
            except StoredSentenceError as error:
                raise Ledger(connection).located(error) from None
            if counting.templates and len(sentences[0]) and (definition.context == "templates" or not matched):
                _report_unmatched(connection, counting, matched)
        connection.execute(
            "INSERT INTO dv_parts VALUES (?, ?, ?, ?)",
            [name, part, known[counting.key], definition.prefix(part)],
        )
    connection.execute("INSERT INTO dv_spaces VALUES (?, ?)", [name, json.dumps(definition.to_dict())])
    fold_runs(connection)


def _same(first: Definition, second: Definition) -> bool:
    return json.dumps(first.to_dict()) == json.dumps(second.to_dict())


def _report_unmatched(connection: Connection, counting: Counting, matched: set[int]) -> None:
    unmatched = [each for each in parse_templates(counting.templates) if each.line not in matched]
    if not unmatched:
        return
    labels = "SELECT relation AS label FROM dv_links WHERE head <> 0"
    if counting.graph == "canonical":
        labels = """
            SELECT regexp_replace(canonical, ':.*', ':*') AS label FROM dv_links
            WHERE canonical_head <> 0 AND canonical <> 'prt'
            UNION SELECT 'prep' FROM dv_links WHERE governor <> 0"""
    relations = one(connection, f"SELECT list(DISTINCT label ORDER BY label) FROM ({labels})") or []
    tags = one(connection, "SELECT list_sort(list(DISTINCT pos)) || list_sort(list(DISTINCT xpos)) FROM dv_types")
    listed = "".join(f"\n  line {each.line}: {each.text}" for each in unmatched[:20])
    notes.warning(
        f"These templates match nothing ({len(unmatched)}):{listed}\n"
        "Steps are read from the target outward: > goes to a dependent, and < to the head.\n"
        f"The {counting.graph} graph has the relations: {some(list(filter(None, relations)), 80)}.\n"
        f"Its parts of speech are: {some(list(dict.fromkeys(filter(None, tags))), 80)}."
    )


def drop_space(connection: Connection, name: str) -> None:
    read_catalogue(connection).space(name)
    for table in ("dv_spaces", "dv_parts"):
        connection.execute(f"DELETE FROM {table} WHERE space = ?", [name])
    unused = "DELETE FROM dv_countings WHERE counts_id NOT IN (SELECT counts_id FROM dv_parts) RETURNING counts_id"
    for (counts_id,) in connection.execute(unused).fetchall():
        delete_runs(connection, counts_id)


def recount_outdated(connection: Connection) -> None:
    """Recount what another version of the counting code has counted, before anything is added to it."""
    for counts_id, counting in read_countings(connection, outdated=True).items():
        notes.warning("Recounting a space that another version of dvindex counted.")
        delete_runs(connection, counts_id)
        count_stored(connection, {counts_id: counting}, select_sentences(connection, counting.where))
        update = "UPDATE dv_countings SET version = ?, scale = ? WHERE counts_id = ?"
        connection.execute(update, [COUNTING_VERSION, scale_of(counting), counts_id])
        connection.execute("UPDATE dv_index SET revision = ?", [os.urandom(8).hex()])


def _sampled(connection: Connection, sentences: tuple[Array, Array], share: float, seed: int) -> tuple[Array, Array]:
    """A smaller sample is part of a larger one with the same seed, whatever the order of ingestion."""
    if not 0 < share <= 1 or seed < 0:
        raise DvindexError("A sample is a share above 0 and at most 1, and its seed is not negative.")
    if share == 1:
        return sentences
    query = """
        SELECT unnest(range(first_sentence, first_sentence + sentences)) AS id, digest, options
        FROM dv_sources ORDER BY digest, options, id"""
    ids = np.random.default_rng(seed).permutation(connection.execute(query).fetchnumpy()["id"])
    kept = np.isin(sentences[0], ids[: math.ceil(share * len(ids))])
    return sentences[0][kept], sentences[1][kept]


def temporary_spaces(
    connection: Connection, definitions: Sequence[Definition], sample: float = 1.0, seed: int = 0
) -> Iterator[StoredSpace]:
    """Count each definition into temporary tables, keeping a counting for as long as a later one needs it."""
    shadow_counts(connection)
    counted: dict[str, Part] = {}
    waiting = {counting.key: counting for definition in definitions for counting in definition.parts}
    ids = {key: number for number, key in enumerate(waiting)}
    for index, definition in enumerate(definitions):
        for counting in definition.parts:
            if counting.key in waiting:
                paths = waiting[counting.key].without_value()
                alike = [key for key, each in waiting.items() if each.without_value() == paths]
                counted |= {key: Part(ids[key], scale_of(waiting[key])) for key in alike}
                sentences = _sampled(connection, select_subcorpus(connection, counting.where), sample, seed)
                count_stored(connection, {ids[key]: waiting.pop(key) for key in alike}, sentences)
        yield StoredSpace(definition, [counted[counting.key] for counting in definition.parts])
        needed = {counting.key for later in definitions[index + 1 :] for counting in later.parts}
        for key in counted.keys() - needed:
            delete_runs(connection, counted.pop(key).counts_id)
