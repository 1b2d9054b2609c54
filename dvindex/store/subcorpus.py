"""Selecting sentences by their own and their documents' metadata.

A stored space needs conditions that mean the same whatever else the index holds. So `key=a,b` always matches a, b and
the whole text, `key==a,b` matches the whole text alone, and `settled` decides once which of them a user meant.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, Self

lazy import numpy as np

from dvindex.core.dates import date_parts
from dvindex.core.errors import DvindexError, UsageError, notes, parameter, some
from dvindex.core.sql import as_number, quoted
from dvindex.store.connections import Connection, one, scratch
lazy from dvindex.core.arrays import Array

_CONDITION = re.compile(r"\s*([^=!<>]*[^=!<>\s])\s*(!==?|>=|<=|==?|<|>)\s*(.*\S)\s*", re.DOTALL)
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_FOLDED = "replace(lower(nfc_normalize({})), chr(160), ' ')"  # people type one value in several ways
_NUMBER = as_number("{}")
_DOCUMENTS = "dv_documents AS d"
_SENTENCES = "dv_sentences AS s JOIN dv_documents AS d USING (document_id)"
_ENTRIES = """
    SELECT unnest(map_entries(meta), recursive := true) FROM (
        SELECT meta FROM dv_sentences UNION ALL SELECT meta FROM documents
        UNION ALL SELECT MAP {'document': name} FROM documents
    )"""


@lru_cache
def _typed_date(text: str) -> list[int] | None:
    """A year, a month or a day. What is only partly understood, such as Spring 2015, must not stand for its year."""
    if re.fullmatch(r"[12]\d\d\d", text):
        return [int(text)]
    parts = one(scratch(), f"SELECT {date_parts(quoted(text))}") if re.search(r"\d{4}", text) else None
    return parts if parts and len(parts) > 1 else None


class _Condition(NamedTuple):
    key: str
    operator: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _CONDITION.fullmatch(text)
        if found is None:
            raise UsageError(
                f"Cannot read {parameter('where', text)}. "
                "Write it like genre=news,interview or speaker!=Judge or year>=1900."
            )
        key, operator, value = found.groups()
        is_number = operator[0] in "<>" and re.fullmatch(r"\d[\d,e. ]*", value)
        if is_number and not _PLAIN_NUMBER.fullmatch(value) and not _typed_date(value):
            raise UsageError(f"In {parameter('where', text)}, write the number plainly, as in 1900 or 0.5.")
        return cls(key.lower(), operator if "," in value else operator.replace("==", "="), value)

    @property
    def listed(self) -> list[str]:
        return [self.value] if "==" in self.operator else [item.strip() for item in self.value.split(",")]

    @property
    def is_name(self) -> bool:
        """Names that look like numbers or dates, such as 1.1 and 1.10, are still names."""
        return self.key == "document" or self.key.endswith("id")

    @property
    def comparisons(self) -> list[str]:
        return [_FOLDED] if self.is_name else [_FOLDED, _NUMBER]

    def equals(self, typed: Sequence[str], found: str) -> str:
        """SQL for whether what was found is one of the typed values, or a date within one of them."""
        tests = [
            f"list_contains(list_transform({quoted(typed)}, lambda v: {way.format('v')}), {way.format(found)})"
            for way in self.comparisons
        ]
        if not self.is_name and (dates := list(filter(None, map(_typed_date, typed)))):
            beginnings = f"list_transform([{date_parts(found)}], lambda date: [date[:1], date[:2], date])[1]"
            tests.append(f"list_has_any({quoted(dates)}, {beginnings})")
        return f"coalesce({' OR '.join(tests)}, false)"

    @property
    def document_name(self) -> str:
        return "d.name"

    def lookup(self, on_sentences: bool) -> str:
        """The key's value in SQL. The user's metadata outranks the sentence's, and that the document's."""
        maps = ("d.given", "s.meta", "d.meta") if on_sentences else ("d.given", "d.meta")
        values = [
            f"list_filter(map_entries({name}), lambda e: lower(e.key) = {quoted(self.key)})[-1].value" for name in maps
        ]
        return f"coalesce({', '.join(values + [self.document_name] * (self.key == 'document'))})"

    def test(self, found: str) -> str:
        """SQL that tests what was found."""
        if self.operator[0] not in "<>":
            return f"{self.equals([self.value, *self.listed], found)} = {self.operator[0] == '='}"
        date, parts = _typed_date(self.value), date_parts(found)
        if _PLAIN_NUMBER.fullmatch(self.value):
            # 20150304 is a date beside a year, and otherwise a number.
            readings = [_NUMBER.format(found), f"{parts}[1]"]
            number = f"coalesce({', '.join(readings[::-1] if len(date or ()) == 1 and not self.is_name else readings)})"
            return f"coalesce({number} {self.operator} {float(self.value)}::DOUBLE, false)"
        found, bound = (f"{parts}[:{len(date)}]", quoted(date)) if date else (found, quoted(self.value))
        return f"coalesce({found} {self.operator} {bound}, false)"


class _PassingCondition(_Condition):
    """One that no space stores. So it may know a document by its file's name, which can change without a recount."""

    @property
    def document_name(self) -> str:
        return "d.name, (SELECT parse_filename(path) FROM sources WHERE source_id = d.source_id)"


def conditions(where: str | Iterable[str] | None) -> tuple[str, ...]:
    """Conditions in one spelling and order, so that equal subcorpora share their counts."""
    if isinstance(where, Mapping):
        raise UsageError(f"Give conditions as text, such as ['genre=news', 'year>=1900'], not {where!r}.")
    texts = [where] if isinstance(where, str) else where or ()
    return tuple(sorted({"".join(_Condition.parse(text)) for text in texts}))


def settled(connection: Connection, where: Collection[str]) -> tuple[str, ...]:
    """Typed conditions as a space stores them. An unknown key or value is refused, with what exists."""
    sentence_keys = _sentence_keys(connection) if where else set()
    return conditions(map("".join, _settled(connection, map(_Condition.parse, where), sentence_keys)))


def subcorpus_filter(connection: Connection, where: Collection[str], stored: Collection[str] = ()) -> str:
    """An SQL condition over `document_id` and `sentence_id`, which people can read and any client can run.

    `where` is settled, and refused if it selects nothing. `stored` are a space's conditions, which hold as they stand.
    """
    return _checked(connection, where, stored, lambda id, query: query)


def decided_filter(connection: Connection, where: Collection[str], stored: Collection[str] = ()) -> str:
    """As `subcorpus_filter`, but it lists the ids that match now, so a query that uses it reads no metadata."""
    return _checked(connection, where, stored, partial(_listed, connection))


def select_subcorpus(connection: Connection, where: tuple[str, ...], is_stored: bool = False) -> tuple[Array, Array]:
    """As `select_sentences`, for typed conditions, which are checked as in `subcorpus_filter`.

    With `is_stored` they are read as `select_sentences` will read them at every update.
    """
    kind = _Condition if is_stored else _PassingCondition
    return _selected(connection, _checked(connection, where, (), partial(_listed, connection), kind))


def select_sentences(
    connection: Connection, where: Iterable[str] = (), ranges: Iterable[range] | None = None
) -> tuple[Array, Array]:
    """The ascending ids and the lengths of the subcorpus's sentences, within the ranges of ids if any are given."""
    where, within = list(where), "true"
    if ranges is not None:
        wanted = np.concatenate([np.zeros(0, np.int64), *(np.arange(ids.start, ids.stop) for ids in ranges)])
        within = f"sentence_id BETWEEN {wanted.min()} AND {wanted.max()}" if len(wanted) else "false"
    sentence_keys = _sentence_keys(connection, within) if where else set()
    test = _filter(_selections(map(_Condition.parse, where), sentence_keys, within))
    ids, tokens = _selected(connection, f"{test} AND {within}")
    kept = slice(None) if ranges is None else np.isin(ids, wanted)
    return ids[kept], tokens[kept]


def metadata_keys(connection: Connection) -> list[dict[str, Any]]:
    """Each key, how many values it has, and the commonest of them."""
    query = f"""
        SELECT key, count(*), arg_min(value, (-times, value), 12)
        FROM (SELECT key, value, count(*) AS times FROM ({_ENTRIES}) GROUP BY ALL) GROUP BY key ORDER BY key"""
    return [dict(zip(("key", "values", "examples"), row, strict=True)) for row in connection.execute(query).fetchall()]


def metadata_values(connection: Connection, key: str) -> tuple[str, str]:
    """`document_id` or `sentence_id`, and a query for that id and the key's `value`. An unknown key is refused."""
    on_sentences = key.lower() in _sentence_keys(connection)
    column, table = ("sentence_id", _SENTENCES) if on_sentences else ("document_id", _DOCUMENTS)
    query = f"SELECT {column}, {_PassingCondition(key.lower(), '=', '').lookup(on_sentences)} AS value FROM {table}"
    if not connection.execute(f"FROM ({query}) WHERE value IS NOT NULL LIMIT 1").fetchall():
        _described(connection, key.lower())
    return column, query


def _selected(connection: Connection, test: str) -> tuple[Array, Array]:
    query = f"SELECT sentence_id, tokens FROM dv_sentences WHERE {test}"
    ids, tokens = map(np.asarray, connection.execute(query).fetchnumpy().values())
    order = np.argsort(ids, kind="stable")
    return ids[order], tokens[order].astype(np.int64)


def _sentence_keys(connection: Connection, within: str = "true") -> set[str]:
    keys = f"SELECT DISTINCT unnest(map_keys(meta)) AS key FROM dv_sentences WHERE {within}"
    return {key for (key,) in connection.execute(f"SELECT lower(key) FROM ({keys})").fetchall()}


def _checked(
    connection: Connection,
    where: Collection[str],
    stored: Collection[str],
    written: Callable[[str, str], str],
    kind: type[_Condition] = _PassingCondition,
) -> str:
    sentence_keys = _sentence_keys(connection) if where or stored else set()
    typed = _settled(connection, map(kind.parse, where), sentence_keys)
    selections = _selections([*typed, *map(_Condition.parse, stored)], sentence_keys)
    test = _filter({id: written(id, query) for id, query in selections.items()})
    if where and not connection.execute(f"SELECT 1 FROM dv_sentences WHERE {test} LIMIT 1").fetchall():
        rows = [_described(connection, _Condition.parse(text).key) for text in where]
        values = "; ".join(f"{row['key']} has {row['values']:,} values: {some(row['examples'])}" for row in rows)
        raise DvindexError(f"No sentence matches {' and '.join([*stored, *where])}. {values}.")
    return test


def _selections(where: Iterable[_Condition], sentence_keys: set[str], within: str = "true") -> dict[str, str]:
    """A query for the `document_id` and one for the `sentence_id` that the conditions allow, if they test any."""
    of_documents, of_sentences = list[str](), list[str]()
    for condition in where:
        on_sentences = condition.key in sentence_keys
        (of_sentences if on_sentences else of_documents).append(condition.test(condition.lookup(on_sentences)))
    selections = {}
    if of_documents:
        selections["document_id"] = f"SELECT document_id FROM {_DOCUMENTS} WHERE {' AND '.join(of_documents)}"
    if of_sentences:
        tests = " AND ".join([within, *of_sentences])
        selections["sentence_id"] = f"SELECT sentence_id FROM {_SENTENCES} WHERE {tests}"
    return selections


def _filter(selections: dict[str, str]) -> str:
    return " AND ".join(f"{id} IN ({query})" for id, query in selections.items()) or "true"


def _listed(connection: Connection, id: str, query: str) -> str:
    """A query for the same ids, written as a bit each, because DuckDB parses a long list of numbers slowly."""
    first, last = connection.execute(f"SELECT min({id}), max({id}) FROM dv_sentences").fetchall()[0]
    if first is None:
        return query
    end = first + 8 * ((last - first) // 8 + 1)  # whole bytes
    within = f"({query}) WHERE {id} BETWEEN {first} AND {last}"
    bits = one(connection, f"SELECT hex(bitstring_agg({id}, {first}, {end - 1})::BLOB) FROM {within}")
    test = f"get_bit(unhex('{bits}')::BIT, (range - {first})::INTEGER) = 1" if bits else "false"
    return f"SELECT range FROM range({first}, {end}) WHERE {test}"


def _settled(connection: Connection, where: Iterable[_Condition], sentence_keys: set[str]) -> list[_Condition]:
    return [_settle(connection, condition, condition.key in sentence_keys) for condition in where]


def _settle(connection: Connection, condition: _Condition, on_sentences: bool) -> _Condition:
    """A value that exists whole wins over the list that its commas would make of it."""
    key, operator, value = condition
    values = f"SELECT {condition.lookup(on_sentences)} AS value FROM {_SENTENCES if on_sentences else _DOCUMENTS}"
    if not condition.is_name and any(map(_typed_date, [value, *condition.listed])):
        _warn_of_unread_dates(connection, key, values, "sentences" if on_sentences else "documents")
    if operator[0] in "<>":
        return condition
    known = f"WITH known AS (SELECT DISTINCT value FROM ({values}))"
    exists = " OR ".join(
        f"{way.format('typed')} IN (SELECT {way.format('value')} FROM known)" for way in condition.comparisons
    )
    query = f"{known} SELECT typed FROM (SELECT unnest($typed) AS typed) WHERE {exists}"
    found = {typed for (typed,) in connection.execute(query, {"typed": [value, *condition.listed]}).fetchall()}
    for item in {value, *condition.listed} - found:
        if not condition.is_name and _typed_date(item):
            has_date = f"SELECT 1 FROM ({values}) WHERE {condition.equals([item], 'value')} LIMIT 1"
            found |= {item} if one(connection, has_date) else set()
    if value in found:
        return condition._replace(operator="==" if operator[0] == "=" else "!==")
    if unknown := [item for item in condition.listed if item and item not in found]:
        _described(connection, key)
        query = f"""{known} SELECT value FROM known WHERE value IS NOT NULL
            ORDER BY jaro_winkler_similarity(lower(value), lower($typed)) DESC, value LIMIT 5"""
        nearest = [row[0] for row in connection.execute(query, {"typed": unknown[0]}).fetchall()]
        message = f"No sentence has the {key} {unknown[0]!r}."
        message += f" The nearest values are: {'; '.join(nearest)}." * bool(nearest)
        if key == "document" and not isinstance(condition, _PassingCondition):
            message += f" A space cannot go by a file's name, so give the file a key with {parameter('meta')}."
        raise DvindexError(message).offering(unknown[0], nearest)
    return condition


def _warn_of_unread_dates(connection: Connection, key: str, values: str, unit: str) -> None:
    doubtful = r"regexp_matches(value, '\d') AND NOT regexp_matches(value, '^\d\d\d\d-\d\d\b')"  # ISO dates are quick
    query = f"""
        SELECT sum(times), min(value, 3) FROM (
            SELECT value, count(*) AS times FROM ({values}) WHERE {doubtful} GROUP BY value
        ) WHERE {_NUMBER.format("value")} IS NULL AND {date_parts("value")} IS NULL"""
    times, examples = connection.execute(query).fetchall()[0]
    if times:
        notes.warning(
            f"In {times:,} of the {unit}, {key} cannot be read as a date, so no date matches it: "
            f"{', '.join(map(repr, examples))}. Write it with a year of four digits, as in 2015-03-04."
        )


def _described(connection: Connection, key: str) -> dict[str, Any]:
    """The key's row of `metadata_keys`. An unknown key is refused."""
    known = {str(row["key"]).lower(): row for row in metadata_keys(connection)}
    if key not in known:
        message = f"No document or sentence has the metadata key {key!r}. The keys are: {some(known)}."
        raise DvindexError(message).offering(key, known)
    return known[key]
