"""A pattern's hits, counted in groups."""

from collections.abc import Iterable, Sequence
from typing import Any

from dvindex.core.errors import DvindexError, UsageError, check_choice, parameter
from dvindex.core.measures import column_of, scores_sql, sketch_measures
from dvindex.core.sql import chain
from dvindex.query.matches import COUNTS, Key, Matches
from dvindex.query.paging import listed_keys
from dvindex.store.searched import SENTENCES
from dvindex.store.vocabulary import corpus_tokens

MOST_ROWS = 5_000_000


class Table(list[dict[str, Any]]):
    """Some rows of a frequency table, the `total` number of its rows, and the number of all `hits`."""

    total: int = 0
    hits: int = 0
    columns: Sequence[str] = ()


def table_keys(pattern: str | None, by: str | Iterable[str] | None) -> list[str]:
    return listed_keys(by) or (["word", "pos"] if pattern is None else [])


def counting_steps(matches: Matches, keys: Sequence[Key]) -> dict[str, str]:
    """Steps that end in `counted`: the keys as k0, k1 and so on, `frequency`, `documents` and `tokens`.

    `tokens` is the size of the subcorpus, or under metadata keys that of the row's group.
    """
    matcher = matches.matcher(keys)
    columns = dict.fromkeys(["document_id", *(column for key in keys for column in matches.columns(matcher, key))])
    values, joins = matches.values(matcher, keys)
    named = [f"{value} AS k{number}" for number, value in enumerate(values)]
    counts = ["coalesce(sum(hits), 0)::BIGINT AS frequency", "count(DISTINCT h.document_id) AS documents"]
    steps = matcher.steps | {
        # Ids are grouped much faster than text, so they go first.
        "by_ids": f"SELECT {', '.join(columns)}, count(*) AS hits FROM hits GROUP BY ALL",
        "by_values": f"SELECT {', '.join(named + counts)}\nFROM by_ids AS h{joins}\nGROUP BY ALL",
    }
    groups = {f"k{number}": key for number, key in enumerate(keys) if key.metadata}
    if not groups:
        tokens = corpus_tokens(matches.session.connection, matches.scope)
        return steps | {"counted": f"SELECT *, {tokens} AS tokens FROM by_values"}
    values, joins = matches.values(matcher, list(groups.values()))
    named = [f"{value} AS {column}" for column, value in zip(groups, values, strict=True)]
    selected = [f"{'sizes' if key.metadata else 'by_values'}.k{number}" for number, key in enumerate(keys)]
    same = " AND ".join(f"sizes.{column} IS NOT DISTINCT FROM by_values.{column}" for column in groups)
    return steps | {
        "sizes": f"SELECT {', '.join(named)}, sum(tokens)::BIGINT AS tokens\n"
        f"FROM (FROM {SENTENCES} WHERE {matches.scope}) AS h{joins}\nGROUP BY ALL",
        "counted": f"""
            SELECT
                {", ".join(selected)},
                coalesce(frequency, 0) AS frequency, coalesce(documents, 0) AS documents, tokens
            FROM sizes LEFT JOIN by_values ON {same}""",
    }


def _query(matches: Matches, by: Sequence[str], association: str | None) -> tuple[dict[str, str], dict[str, str], str]:
    """Steps that end in `result`, the SQL for each of the table's columns, and the rows' order."""
    if len(by) > 20:
        raise UsageError("A table may have 20 keys at most.")
    keys = [matches.key(title) for title in by]
    steps, order = counting_steps(matches, keys), ["frequency DESC", *(f"k{number}" for number in range(len(keys)))]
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
    steps, columns, order = _query(matches, by, association)
    matches.refuse_explosion()
    most, common = min(MOST_ROWS + 1 if n is None else n, MOST_ROWS + 1), f"frequency >= {int(min_frequency)}"
    # The join leaves one row for the totals even if no other is asked for.
    result = f"""
        SELECT all_rows, all_hits, {", ".join(columns.values())}
        FROM (SELECT count(*) FILTER ({common}) AS all_rows, sum(frequency)::BIGINT AS all_hits FROM result)
        LEFT JOIN (FROM result WHERE {common} ORDER BY {order} LIMIT {most}) ON least(all_rows, {most}) <= {MOST_ROWS}
        ORDER BY {order}"""
    rows = matches.session.connection.execute(chain(steps, result)).fetchall()
    table = Table()
    table.total, table.hits, table.columns = rows[0][0], rows[0][1] or 0, list(columns)
    if min(table.total, most) > MOST_ROWS:
        raise DvindexError(
            f"The table has {table.total:,} rows, and the limit is {MOST_ROWS:,}. "
            f"Give {parameter('n')} or {parameter('min_frequency')}."
        )
    matches.explain(table.hits)
    table += [dict(zip(columns, row[2:], strict=True)) for row in rows[: min(table.total, most)]]
    return table
