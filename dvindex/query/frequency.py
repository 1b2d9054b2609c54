"""A pattern's hits, counted in groups."""

from collections.abc import Iterable, Sequence
from typing import Any

from dvindex.core.errors import DvindexError, UsageError, check_choice, parameter
from dvindex.core.measures import column_of, scores_sql, sketch_measures
from dvindex.core.sql import chain
from dvindex.patterns.notations import EVERY_WORD
from dvindex.query.matches import COUNTS, Key, Matches
from dvindex.query.paging import listed_keys
from dvindex.store.graphs import having_id
from dvindex.store.tallies import by_ids, by_values, group_sizes
from dvindex.store.vocabulary import corpus_tokens

MOST_ROWS = 5_000_000
_MOST_SHORTLISTED = 5_000


class Table(list[dict[str, Any]]):
    """Some rows of a frequency table, the `total` number of its rows, and the number of all `hits`."""

    total: int = 0
    hits: int = 0
    columns: Sequence[str] = ()


def table_keys(pattern: str | None, by: str | Iterable[str] | None) -> list[str]:
    return listed_keys(by) or (["word", "pos"] if pattern is None else [])


def counting_steps(matches: Matches, keys: Sequence[Key], within: str = "true") -> dict[str, str]:
    """Steps that end in `counted`: the keys as k0, k1 and so on, `frequency`, `documents` and `tokens`.

    `tokens` is the size of the subcorpus, or under metadata keys that of the row's group.
    """
    matcher = matches.matcher(keys, within)
    columns = dict.fromkeys(["document_id", *(column for key in keys for column in matches.columns(matcher, key))])
    values, joins = matches.values(matcher, keys)
    steps = matcher.steps | {
        "by_ids": by_ids("hits", columns),
        "by_values": by_values("by_ids", _numbered(values), joins),
    }
    groups = {f"k{number}": key for number, key in enumerate(keys) if key.metadata}
    if not groups:
        tokens = corpus_tokens(matches.session.connection, matches.scope)
        return steps | {"counted": f"SELECT *, {tokens} AS tokens FROM by_values"}
    values, joins = matches.values(matcher, list(groups.values()))
    selected = [f"{'sizes' if key.metadata else 'by_values'}.k{number}" for number, key in enumerate(keys)]
    same = " AND ".join(f"sizes.{column} IS NOT DISTINCT FROM by_values.{column}" for column in groups)
    return steps | {
        "sizes": group_sizes(matches.scope, dict(zip(groups, values, strict=True)), joins),
        "counted": f"""
            SELECT
                {", ".join(selected)},
                coalesce(frequency, 0) AS frequency, coalesce(documents, 0) AS documents, tokens
            FROM sizes LEFT JOIN by_values ON {same}""",
    }


def _numbered(values: Sequence[str]) -> dict[str, str]:
    return {f"k{number}": value for number, value in enumerate(values)}


def _shortlist(matches: Matches, by: Sequence[str], most: int, common: str) -> tuple[str, int, int] | None:
    """For the top of a word list: a condition that selects its words, and the whole list's rows and hits.

    Counting the documents of every word would take five times as long as counting twice.
    """
    keys = [matches.key(title) for title in by]
    ids = {key.field and matches.tables.id_of(key.field.attribute) for key in keys}
    if matches.pattern is not EVERY_WORD or most > _MOST_SHORTLISTED or len(ids) != 1 or None in ids:
        return None
    matcher = matches.matcher(keys)
    (column,), (values, joins) = matches.columns(matcher, keys[0]), matches.values(matcher, keys)
    named = _numbered(values)
    columns = ", ".join(f"{value} AS {name}" for name, value in named.items())
    steps = matcher.steps | {
        "by_ids": by_ids("hits", [column]),
        "named": f"SELECT h.*, {columns} FROM by_ids AS h{joins}",
        "by_values": by_values("named", {name: name for name in named}, with_documents=False),
        "top": f"FROM by_values WHERE {common} ORDER BY frequency DESC, {', '.join(named)} LIMIT {most}",
    }
    same = " AND ".join(f"named.{name} IS NOT DISTINCT FROM top.{name}" for name in named)
    result = f"""
        SELECT (SELECT list({column}) FROM named SEMI JOIN top ON {same}), count(*) FILTER ({common}), sum(frequency)
        FROM by_values"""
    chosen, rows, hits = matches.session.connection.execute(chain(steps, result)).fetchall()[0]
    return having_id(str(ids.pop()), chosen or []), rows, hits or 0


def _query(
    matches: Matches, by: Sequence[str], association: str | None, within: str = "true"
) -> tuple[dict[str, str], dict[str, str], str]:
    """Steps that end in `result`, the SQL for each of the table's columns, and the rows' order."""
    if len(by) > 20:
        raise UsageError("A table may have 20 keys at most.")
    keys = [matches.key(title) for title in by]
    steps, order = (
        counting_steps(matches, keys, within),
        ["frequency DESC", *(f"k{number}" for number in range(len(keys)))],
    )
    columns = {f"meta.{title}" if title in COUNTS else title: f"k{number}" for number, title in enumerate(by)}
    columns |= {"frequency": "frequency::BIGINT", "per_million": "1e6 * frequency / greatest(tokens, 1)"}
    columns |= {"documents": "documents"} | ({"tokens": "tokens"} if any(key.metadata for key in keys) else {})
    if association is None:
        return steps | {"result": "FROM counted"}, columns, ", ".join(order)
    check_choice("association", association, sketch_measures())
    if len(keys) != 2:
        raise UsageError(f"{parameter('association')} scores pairs, so it needs two keys in {parameter('by')}.")
    steps["contingency"] = """
        SELECT
            * EXCLUDE (frequency), frequency::DOUBLE AS k, sum(k) OVER (PARTITION BY k0) AS r,
            sum(k) OVER (PARTITION BY k1) AS c, sum(k) OVER () AS n,
            1 AS scale, NULL::DOUBLE AS r_in_relation, NULL::DOUBLE AS n_in_relation
        FROM counted WHERE frequency > 0"""
    columns |= {"expected": "expected", "score": column_of(association)}
    order.insert(0, f"{column_of(association)} DESC")
    return steps | {"result": scores_sql("contingency")}, columns, ", ".join(order)


def frequency_sql(matches: Matches, by: Sequence[str], association: str | None = None) -> str:
    steps, columns, order = _query(matches, by, association)
    selected = ",\n    ".join(f'{value} AS "{title.replace('"', '""')}"' for title, value in columns.items())
    matches.explain(None)
    return chain(steps, f"SELECT\n    {selected}\nFROM result ORDER BY {order}")


def frequency(
    matches: Matches, by: Sequence[str], n: int | None = None, association: str | None = None, min_frequency: int = 0
) -> Table:
    """The largest groups first, or the best scores. Rows under `min_frequency` still count towards the marginals."""
    most, common = min(MOST_ROWS + 1 if n is None else n, MOST_ROWS + 1), f"frequency >= {int(min_frequency)}"
    shortlist = None if association else _shortlist(matches, by, most, common)
    steps, columns, order = _query(matches, by, association, shortlist[0] if shortlist else "true")
    matches.refuse_explosion()
    # The join leaves one row for the totals even if no other is asked for.
    result = f"""
        SELECT all_rows, all_hits, {", ".join(columns.values())}
        FROM (SELECT count(*) FILTER ({common}) AS all_rows, sum(frequency)::BIGINT AS all_hits FROM result)
        LEFT JOIN (FROM result WHERE {common} ORDER BY {order} LIMIT {most}) ON least(all_rows, {most}) <= {MOST_ROWS}
        ORDER BY {order}"""
    rows = matches.session.connection.execute(chain(steps, result)).fetchall()
    table = Table()
    table.total, table.hits, table.columns = rows[0][0], rows[0][1] or 0, list(columns)
    if shortlist:
        _, table.total, table.hits = shortlist
    if min(table.total, most) > MOST_ROWS:
        raise DvindexError(
            f"The table has {table.total:,} rows, and the limit is {MOST_ROWS:,}. "
            f"Give {parameter('n')} or {parameter('min_frequency')}."
        )
    matches.explain(table.hits)
    table += [dict(zip(columns, row[2:], strict=True)) for row in rows[: min(table.total, most)]]
    return table
