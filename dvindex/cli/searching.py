"""Commands that take a pattern."""

from typing import Annotated, Any

from typer import Argument, Option

from dvindex.cli.hits import show_hits
from dvindex.cli.options import OpenIndex, Where, one_of
from dvindex.cli.output import Output
from dvindex.core.errors import UsageError, notes
from dvindex.core.measures import sketch_measures

Pattern = Annotated[
    str | None,
    Argument(metavar="PATTERN", help="A tree as in Grew, a sequence as in CQL, or a phrase.", show_default=False),
]
Graph = Annotated[
    str | None, Option(metavar="NAME", help="parsed, with the files' own labels, or canonical. [default: parsed]")
]
Having = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE", help="Only the hits of a row of `frequency`, as in V.lemma=give. Repeat for each key."),
]
Sql = Annotated[bool, Option("--sql", help="Print the query, and do not run it.")]
_ROWS_SHOWN = 50


def _by_key(having: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=") for text in having or ()]
    if not all(sign for _, sign, _ in pairs) or len({key for key, _, _ in pairs}) < len(pairs):
        raise UsageError("Write --having like V.lemma=give, once for each key.")
    return {key: value for key, _, value in pairs}


def search(
    index: OpenIndex,
    output: Output,
    paging: dict[str, Any],
    pattern: Pattern = None,
    graph: Graph = None,
    where: Where = None,
    having: Having = None,
    sql: Sql = False,
) -> None:
    """Show the sentences that match a pattern.

    \b
    dvindex search corpus.duckdb 'pattern { V [lemma=give]; V -[iobj]-> I; V -[obj]-> O }'
    dvindex search corpus.duckdb '[lemma="take"] []{0,3} "account"'
    dvindex search corpus.duckdb 'take place'
    """
    if sql:
        print(index.search_sql(pattern, graph=graph, where=where, having=_by_key(having)))
        return
    page = index.search(pattern, graph=graph, where=where, having=_by_key(having), **paging)
    show_hits(page, output, paging)


def frequency(
    index: OpenIndex,
    output: Output,
    pattern: Pattern = None,
    by: Annotated[
        list[str] | None, Option(metavar="KEY,KEY", help="Group by V.lemma and the like, e.label, match or metadata.")
    ] = None,
    association: Annotated[
        str | None, Option(metavar="NAME", help=f"Score the pairs of two keys by {one_of(sketch_measures())}")
    ] = None,
    min_frequency: Annotated[int, Option(min=0, metavar="N", help="Only rows with so many hits.")] = 0,
    graph: Graph = None,
    where: Where = None,
    having: Having = None,
    n: Annotated[
        int | None, Option("-n", min=0, metavar="N", help=f"How many rows. [default: all; in a table, {_ROWS_SHOWN}]")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every row.")] = False,
    sql: Sql = False,
) -> None:
    """Count a pattern's hits in groups, or without a pattern list the words.

    \b
    dvindex frequency corpus.duckdb 'pattern { V -[iobj]-> I; V -[obj]-> O }' --by V.lemma,genre
    dvindex frequency corpus.duckdb '[] [] []' --by match
    """
    chosen: dict[str, Any] = {"association": association, "graph": graph, "where": where, "having": _by_key(having)}
    if sql:
        print(index.frequency_sql(pattern, by, **chosen))
        return
    if n is None and output.is_table:
        n = _ROWS_SHOWN
    table = index.frequency(pattern, by, None if everything else n, min_frequency=min_frequency, **chosen)
    if len(table) < table.total:
        notes.info(f"{len(table):,} of {table.total:,} rows, from {table.hits:,} hits. --all shows every one.")
    if not table.hits:
        notes.info("No hits.")
    output.rows(table, table.columns)
