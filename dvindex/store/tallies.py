"""Counting hits in groups. Frequency tables, keywords, trends and entries all count with these queries."""

from collections.abc import Iterable, Mapping


def by_ids(hits: str, ids: Iterable[str]) -> str:
    """The number of `hits` for each combination of ids, which are grouped much faster than text."""
    return f"SELECT {', '.join([*ids, 'count(*) AS hits'])} FROM {hits} GROUP BY ALL"


def by_values(counts: str, keys: Mapping[str, str], joins: str = "", with_documents: bool = True) -> str:
    """The `frequency` and the `documents` under each key, from rows of `by_ids`. The joins may call those `h`."""
    columns = [*_named(keys), "coalesce(sum(hits), 0)::BIGINT AS frequency"]
    columns += ["count(DISTINCT h.document_id) AS documents"] * with_documents
    return f"SELECT {', '.join(columns)}\nFROM {counts} AS h{joins}\nGROUP BY ALL"


def group_sizes(scope: str, keys: Mapping[str, str], joins: str) -> str:
    """The `tokens` under each key of a subcorpus. The joins may call its sentences `h`."""
    columns = ", ".join([*_named(keys), "sum(tokens)::BIGINT AS tokens"])
    return f"SELECT {columns}\nFROM (FROM dv_sentences WHERE {scope}) AS h{joins}\nGROUP BY ALL"


def _named(keys: Mapping[str, str]) -> list[str]:
    return [value if value == name else f"{value} AS {name}" for name, value in keys.items()]
