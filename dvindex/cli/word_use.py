"""Commands for reading the corpus: sketches, examples and shifts."""

from typing import Annotated, Any

from typer import Argument, Option

from dvindex.cli.hits import show_hits
from dvindex.cli.options import Count, OpenIndex, Pos, Where, WordArgument, one_of
from dvindex.cli.output import Output
from dvindex.core.errors import notes, some
from dvindex.core.measures import sketch_measures
lazy from dvindex.query.sketch import SketchRow, main_headings

Relation = Annotated[
    str | None, Option(metavar="HEADING", help='A sketch heading, such as "object of", or a canonical label.')
]
Partner = Annotated[
    str | None, Option("--with", metavar="WORD", help="Only the tokens that have this word as a collocate.")
]
_HEADINGS_SHOWN = 16


def sketch(
    index: OpenIndex,
    word: WordArgument,
    output: Output,
    versus: Annotated[str | None, Option(metavar="WORD", help="Contrast with this word.")] = None,
    versus_where: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="Contrast with the word in this subcorpus.")
    ] = None,
    with_: Partner = None,
    n: Annotated[int, Option("-n", min=0, metavar="N", help="How many collocates under each relation.")] = 10,
    relation: Relation = None,
    association: Annotated[str, Option(metavar="NAME", help=f"Rank by {one_of(sketch_measures())}")] = "log-dice",
    min_frequency: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Only pairs that occur so often. [default: 1; in a table, up to 3]"),
    ] = None,
    min_documents: Annotated[int, Option(min=1, metavar="N", help="Only pairs that occur in so many documents.")] = 1,
    where: Where = None,
    pos: Pos = None,
) -> None:
    """List a word's collocates by relation.

    \b
    dvindex sketch corpus.duckdb strong --versus powerful
    dvindex sketch corpus.duckdb run --where genre=fiction --versus-where genre=news
    dvindex sketch corpus.duckdb decision --with make
    """
    if min_frequency is None and not output.is_table:
        min_frequency = 1
    rows = index.sketch(
        word, n, versus=versus, versus_where=versus_where, with_=with_, pos=pos, where=where, relation=relation,
        association=association, min_frequency=min_frequency, min_documents=min_documents,
        content_first=output.is_table and not relation,
    )  # fmt: skip
    columns = ["collocate", "pos", "frequency", "documents", "score"]
    is_contrast = versus or versus_where
    columns += ["versus_frequency", "versus_documents", "versus_score"] if is_contrast else ["passive", "implied"]
    if output.is_table:
        output.rows(_for_people(rows), ["relation", "total", *columns])
    else:
        output.rows(rows, ["relation", *columns])


def _share(share: float | None) -> str:
    return f"{share:.0%}" if share else ""


def _for_people(rows: list[SketchRow]) -> list[dict[str, Any]]:
    """The main headings, each written once with its size."""
    shown = main_headings(rows, _HEADINGS_SHOWN)
    others = {row["relation"]: row["relation_frequency"] for row in rows if row["relation"] not in shown}
    if others:
        listed = [f"{heading} ({others[heading]:,})" for heading in sorted(others, key=lambda name: -others[name])]
        notes.info(f"{len(others)} more relations are not shown: {some(listed, 8)}. See --relation, --csv or --json.")
    rows = [row for row in rows if row["relation"] in shown]
    lines: list[dict[str, Any]] = []
    for i, row in enumerate(rows):
        is_first = not i or rows[i - 1]["relation"] != row["relation"]
        title: dict[str, Any] = {"total": row["relation_frequency"]} if is_first else {"relation": ""}
        lines.append({**row, **title, "passive": _share(row["passive"]), "implied": _share(row["implied"])})
    return lines


def examples(
    index: OpenIndex,
    word: WordArgument,
    output: Output,
    paging: dict[str, Any],
    context: Annotated[
        str | None,
        Argument(metavar="CONTEXT", help="A collocate, or with --space a basis element.", show_default=False),
    ] = None,
    relation: Relation = None,
    with_: Partner = None,
    term: Annotated[bool, Option("--term", help="WORD is a term, as `keywords --of terms` lists it.")] = False,
    feature: Annotated[
        str | None, Option(metavar="NAME", help='A row of the entry\'s grammar, such as passive or "with on".')
    ] = None,
    space: Annotated[str | None, Option(metavar="NAME", help="Show the paths behind this space's cell.")] = None,
    where: Where = None,
    pos: Pos = None,
) -> None:
    """Show the sentences behind a word, a sketch line or a cell.

    \b
    dvindex examples corpus.duckdb lorry drive --relation "object of"
    """
    kind: dict[str, Any] = {"relation": relation, "with_": with_, "term": term, "feature": feature, "space": space}
    kind["context_sentences"] = paging.pop("context")  # here the context is a collocate
    show_hits(index.examples(word, context, pos=pos, where=where, **kind, **paging), output, paging)


def shift(
    index: OpenIndex,
    output: Output,
    first: Annotated[
        str | None, Argument(metavar="SPACE", help="The space of one subcorpus.", show_default=False)
    ] = None,
    second: Annotated[
        str | None,
        Argument(metavar="SPACE", help="That of the other, in which contexts are gained or lost.", show_default=False),
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="In place of the spaces: once for each subcorpus.")
    ] = None,
    versus_where: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="The second subcorpus. Repeats of either then mean AND.")
    ] = None,
    n: Count = 20,
    pos: Annotated[str | None, Option(metavar="TAG", help="Only words with this part of speech.")] = None,
    min_count: Annotated[
        int | None, Option(min=0, metavar="N", help="The fewest tokens that a word needs in each.")
    ] = None,
) -> None:
    """List the words whose use differs most between two subcorpora.

    \b
    dvindex shift corpus.duckdb --where genre=fiction --where genre=encyclopedia
    dvindex shift corpus.duckdb novels wiki
    """
    rows = index.shift(first, second, n, where=where, versus_where=versus_where, pos=pos, min_count=min_count)
    if not output.is_table:
        output.rows(rows, ("word", "pos", "score", "frequency1", "frequency2"))
        return
    if where:
        first, second = (" and ".join(where), " and ".join(versus_where)) if versus_where else where
    lines: list[tuple[Any, ...]] = []
    for row in rows:
        lines.append(
            (
                row["word"],
                row["pos"],
                row["score"],
                first,
                row["frequency1"],
                row["contexts_lost"],
                row["neighbours_lost"],
            )
        )
        lines.append(("", "", None, second, row["frequency2"], row["contexts_gained"], row["neighbours_gained"]))
    output.cells(("word", "pos", "score", "space", "tokens", "typical contexts", "own neighbours"), lines)
