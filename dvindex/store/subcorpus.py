"""Selecting sentences by their own and their documents' metadata."""

import re
from collections.abc import Iterable
from typing import Any

lazy import numpy as np

from dvindex.core.errors import DvindexError, some
from dvindex.store.database import Connection
lazy from dvindex.core.arrays import Array

_CONDITION = re.compile(r"\s*([^=!<>]*[^=!<>\s])\s*(!=|>=|<=|==?|<|>)\s*(.*\S)\s*", re.DOTALL)
_FOLDED = "replace(lower(nfc_normalize({})), chr(160), ' ')"  # people type one value in several ways
_NUMBER = "TRY_CAST({} AS DECIMAL(38, 10))"
_YEAR_OF_DATE = r"regexp_replace({}, '^(\d\d\d\d)-\d\d\b.*', '\1')"
_JOINED = "dv_sentences AS s JOIN dv_documents AS d USING (document_id)"
_ENTRIES = """
    SELECT unnest(map_entries(meta), recursive := true) FROM (
        SELECT meta FROM dv_sentences UNION ALL SELECT meta FROM documents
        UNION ALL SELECT MAP {'document': name} FROM dv_documents WHERE name IS NOT NULL
    )"""


def conditions(where: str | Iterable[str] | None) -> tuple[str, ...]:
    """Conditions in one spelling and order, so that equal subcorpora share their counts."""
    return tuple(sorted({"".join(_parts(each)) for each in ([where] if isinstance(where, str) else where or ())}))


def _parts(condition: str) -> tuple[str, str, str]:
    found = _CONDITION.fullmatch(condition)
    if found is None:
        raise DvindexError(
            f"Cannot read --where {condition!r}. Write it like genre=news,interview or speaker!=Judge or year>=1900."
        )
    return found[1].lower(), found[2].replace("==", "="), found[3]


def _predicate(where: Iterable[str]) -> tuple[str, dict[str, object]]:
    tests = ["true"]
    parameters: dict[str, object] = {}
    for i, (key, operator, value) in enumerate(map(_parts, where)):
        # The user's metadata outranks the sentence's, and that the document's.
        lookups = [
            f"list_filter(map_entries({each}), lambda e: lower(e.key) = $key{i})[-1].value"
            for each in ("d.given", "s.meta", "d.meta")
        ]
        found = f"coalesce({', '.join(lookups)}{', d.name' if key == 'document' else ''})"
        parameters[f"key{i}"] = key
        if operator in ("=", "!="):
            # The whole text is a choice too, for a value that holds a comma.
            parameters[f"value{i}"] = [value, *(each.strip() for each in value.split(","))]
            # Names that look like numbers, such as 1.1 and 1.10, are still names.
            ways = [_FOLDED] if key == "document" or key.endswith("id") else [_FOLDED, _NUMBER]
            among = "list_contains(list_transform($value{}, lambda v: {}), {})"
            equal = " OR ".join(among.format(i, way.format("v"), way.format(found)) for way in ways)
            tests.append(f"{'NOT ' * (operator == '!=')}coalesce({equal}, false)")
        elif re.fullmatch(r"[-+]?\d+(\.\d+)?", value):
            parameters[f"value{i}"] = float(value)
            tests.append(f"{_NUMBER.format(_YEAR_OF_DATE.format(found))} {operator} $value{i}")
        elif re.fullmatch(r"\d[\d,e. ]*", value):
            raise DvindexError(f"In --where {key}{operator}{value}, write the number plainly, as in 1900 or 0.5.")
        else:
            parameters[f"value{i}"] = value
            tests.append(f"{found} {operator} $value{i}")
    return " AND ".join(tests), parameters


def select_sentences(
    connection: Connection, where: Iterable[str] = (), ranges: Iterable[range] | None = None
) -> tuple[Array, Array]:
    """The ascending ids and the lengths of the subcorpus's sentences, within the ranges of ids if any are given."""
    predicate, parameters = _predicate(where)
    wanted = None
    if ranges is not None:
        wanted = np.concatenate([np.zeros(0, np.int64), *(np.arange(each.start, each.stop) for each in ranges)])
        predicate += f" AND sentence_id BETWEEN {wanted.min()} AND {wanted.max()}" if len(wanted) else " AND false"
    query = f"SELECT sentence_id, tokens FROM {_JOINED if parameters else 'dv_sentences'} WHERE {predicate}"
    ids, tokens = connection.execute(query, parameters).fetchnumpy().values()
    kept = np.argsort(ids, kind="stable")
    if wanted is not None:
        kept = kept[np.isin(ids[kept], wanted)]
    return np.asarray(ids)[kept], np.asarray(tokens)[kept].astype(np.int64)


def metadata_keys(connection: Connection) -> list[dict[str, Any]]:
    """Each key, how many values it has, and the commonest of them."""
    query = f"""
        SELECT key, count(*), arg_min(value, (-times, value), 12)
        FROM (SELECT key, value, count(*) AS times FROM ({_ENTRIES}) GROUP BY ALL) GROUP BY key ORDER BY key"""
    return [dict(zip(("key", "values", "examples"), row, strict=True)) for row in connection.execute(query).fetchall()]


def select_subcorpus(connection: Connection, where: tuple[str, ...]) -> tuple[Array, Array]:
    """As `select_sentences`, but an unknown key or an empty selection is refused, with what exists."""
    ids, tokens = select_sentences(connection, where)
    if where and (not len(ids) or any("!=" in each for each in where)):
        known = {str(row["key"]).lower(): row for row in metadata_keys(connection)}
        keys = [_parts(each)[0] for each in where]
        for key in keys:
            if key not in known:
                raise DvindexError(
                    f"No document or sentence has the metadata key {key!r}. The keys are: {some(known)}."
                )
        if not len(ids):
            values = "; ".join(
                f"{key} has {known[key]['values']:,} values: {some(known[key]['examples'])}" for key in keys
            )
            raise DvindexError(f"No sentence matches {' and '.join(where)}. {values}.")
    return ids, tokens
