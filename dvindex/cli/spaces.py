"""The `space` commands."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dvindex.cli.options import Command, OpenIndex, Where
from dvindex.cli.output import Output, printable
from dvindex.core.spreadsheet import cell_text

Name = Annotated[str, Argument(metavar="NAME", show_default=False)]
SPACE_COLUMNS = (
    "space",
    "preset",
    "context",
    "value",
    "basis",
    "association",
    "similarity",
    "dimensions",
    "svd",
    "subcorpus",
)


def add(
    index: OpenIndex,
    name: Name,
    weighting: dict[str, Any],
    output: Output,
    preset: Annotated[
        str | None,
        Option(metavar="NAME", help="A named set of options, such as pado-lapata. [default: NAME, if it is one]"),
    ] = None,
    context: Annotated[
        str | None, Option(metavar="NAME", help="minimum, medium, maximum, window:N or another built-in set.")
    ] = None,
    templates: Annotated[Path | None, Option(metavar="FILE", help="Your own templates, one a line.")] = None,
    graph: Annotated[
        str | None, Option(metavar="NAME", help="parsed (the default with --templates) or canonical.")
    ] = None,
    value: Annotated[str | None, Option(metavar="NAME", help="plain, length, gram-rel or gram-rel-length.")] = None,
    basis: Annotated[
        str | None, Option(metavar="NAME", help="word, word-pos, pos, relation, relation-word or path-word.")
    ] = None,
    targets: Annotated[str | None, Option(metavar="NAME", help="lemma-pos, lemma or form.")] = None,
    where: Where = None,
    beside: Annotated[
        list[str] | None, Option(metavar="CONTEXT", help="Join this context's columns to the space.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a space of this name.")] = False,
    keep_case: Annotated[bool, Option("--keep-case", help="Do not lower-case words.")] = False,
    split_particles: Annotated[bool, Option("--split-particles", help="Keep a verb and its particle apart.")] = False,
    content_words: Annotated[
        bool, Option("--content-words", help="Count only paths between two content words.")
    ] = False,
    implied: Annotated[
        bool | None, Option("--implied/--no-implied", help="Count implied arguments too. [default: as the preset]")
    ] = None,
) -> None:
    """Count a new space from the stored sentences.

    \b
    dvindex space add corpus.duckdb news --preset pado-lapata --where genre=news
    """
    index.spaces()  # only ingest and merge create an index
    chosen = {"context": context, "templates": templates, "graph": graph, "value": value, "basis": basis}
    flags = {"keep_case": keep_case, "split_particles": split_particles, "content_words": content_words}
    others = {"targets": targets, "where": where, "beside": [{"context": other} for other in beside or ()]}
    options: dict[str, Any] = {**chosen, **flags, **others}
    given = {key: option for key, option in options.items() if option or option == ""}
    index.add_space(name, preset, replace=replace, implied=implied, **given, **weighting)
    output.rows([row for row in index.spaces() if row["space"] == name], SPACE_COLUMNS)


def list_(index: OpenIndex, output: Output) -> None:
    """List the spaces.

    \b
    dvindex space list corpus.duckdb
    """
    output.rows(index.spaces(), SPACE_COLUMNS)


def show(
    index: OpenIndex,
    weighting: dict[str, Any],
    output: Output,
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="[default: default]", show_default=False)] = None,
    sql: Annotated[bool, Option("--sql", help="Print the query that the templates compile to.")] = False,
) -> None:
    """Show a space's definition, and a paragraph for a methods section.

    \b
    dvindex space show corpus.duckdb default
    """
    if sql:
        queries = [{"space": name, "sql": index.space_sql(name)} for name in names or ["default"]]
        if output.is_table:
            print("\n\n".join(query["sql"] for query in queries))
        else:
            output.rows(queries)
        return
    spaces = [index.describe_space(name, **weighting) for name in names or ["default"]]
    if not output.is_table:
        output.rows(spaces)
        return
    for space in spaces:
        long = {name: space.pop(name) for name in ("templates", "methods", "beside")}
        output.cells(
            ("setting", "value"),
            [(name, cell_text(list(value) if isinstance(value, tuple) else value)) for name, value in space.items()],
        )
        for templates in filter(None, [long["templates"], *(part["templates"] for part in long["beside"])]):
            print("", *map(printable, templates.expandtabs().strip().split("\n")), sep="\n")
        print("", textwrap.fill(printable(long["methods"]), 100), "", sep="\n")


def drop(index: OpenIndex, name: Name) -> None:
    """Drop a space. The corpus stays.

    \b
    dvindex space drop corpus.duckdb news
    """
    index.drop_space(name)


COMMANDS: dict[str, Command] = {"add": add, "list": list_, "show": show, "drop": drop}
