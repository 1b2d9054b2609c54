"""A whole counting as one query that any DuckDB client can run. It shares no code with the fast counter's walk."""

from textwrap import indent

from dvindex.core.sql import chain, quoted
from dvindex.core.text import CONTENT_TAGS
from dvindex.counting.definition import Counting, Definition
from dvindex.patterns.paths_sql import template_paths, window_paths
from dvindex.store.connections import Connection
from dvindex.store.subcorpus import subcorpus_filter

_CONTEXTS = {"word-pos": "context.word || '/' || context.pos", "pos": "context.pos", "relation": "''"}


def _steps(connection: Connection, counting: Counting, within: str) -> dict[str, str]:
    """They end in `cells`, whose counts are whole: a frequency times the counting's scale."""
    scope, graph = subcorpus_filter(connection, (), counting.where), counting.view
    scope = " AND ".join(test for test in (within, scope) if test != "true") or "true"
    steps = {"types": graph.types, "words": graph.words(scope)}
    if counting.window:
        steps |= window_paths(counting.window, counting.value, counting.scale)
    else:
        steps["edges"] = graph.edges(scope)
        steps |= template_paths(counting.templates, counting.value, counting.scale, counting.basis == "path-word")
    basis = _CONTEXTS.get(counting.basis, "context.word")
    if counting.has_relations:
        basis = "relation" if counting.basis == "relation" else f"relation || ':' || {basis}"
    countable = f"pos IN {quoted(CONTENT_TAGS)}" if counting.content_words else "pos <> 'SPACE'"
    target_pos = "pos" if counting.targets == "lemma-pos" else "NULL::VARCHAR"
    return steps | {
        "countable": f"SELECT *, {target_pos} AS target_pos FROM types WHERE {countable}",
        "cells": f"""
            SELECT target.word AS target, target.target_pos, {basis} AS basis, sum(value)::BIGINT AS count
            FROM paths
            JOIN countable AS target ON target.type_id = first_type
            JOIN countable AS context ON context.type_id = last_type
            GROUP BY ALL""",
    }


def space_sql(connection: Connection, definition: Definition) -> str:
    """A query for the space's rows of the view `cooccurrence`."""
    queries = []
    for number, counting in enumerate(definition.parts):
        basis = f"{quoted(prefix)} || basis AS basis" if (prefix := definition.prefix(number)) else "basis"
        result = f"SELECT target, target_pos, {basis}, count / {counting.scale} AS frequency FROM cells"
        queries.append(chain(_steps(connection, counting, "true"), result))
    return (
        queries[0]
        if len(queries) == 1
        else "\nUNION ALL\n".join(f"FROM (\n{indent(query, '    ')}\n)" for query in queries)
    )


def recount_sql(connection: Connection, counting: Counting, within: str) -> str:
    """The cells of some sentences, and with no basis each target's tokens."""
    tokens = "SELECT word, target_pos, NULL, count(*) FROM words JOIN countable USING (type_id) GROUP BY ALL"
    return chain(_steps(connection, counting, within), f"FROM cells UNION ALL {tokens}")
