"""Commands that find what is typical of a subcorpus or of a time."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dvindex.cli.options import Count, OpenIndex, Where
from dvindex.cli.output import Output
from dvindex.core.errors import notes
lazy from dvindex.api.needed import needed_files
lazy from dvindex.evaluation import plots

Tags = Annotated[str | None, Option("--pos", metavar="TAG,TAG", help="Only words with these parts of speech.")]
_NAMES = {
    "words": ("word", "pos"),
    "terms": ("word",),
    "collocations": ("word", "pos", "relation", "collocate", "collocate_pos"),
}
_COUNTS = ("frequency", "per_million", "versus_frequency", "versus_per_million", "documents", "score")
_BARS = " ▁▂▃▄▅▆▇█"
_WIDEST_SPARKLINE = 40


def keywords(
    index: OpenIndex,
    output: Output,
    where: Where = None,
    versus: Annotated[
        list[str] | None,
        Option("--versus", "--versus-where", metavar="CONDITION", help="The other subcorpus. [default: the rest]"),
    ] = None,
    of: Annotated[str, Option(metavar="KIND", help="words, terms or collocations.")] = "words",
    association: Annotated[str, Option(metavar="NAME", help="simple-maths, g2 or log-ratio.")] = "simple-maths",
    n: Count = 20,
    pos: Tags = None,
    min_frequency: Annotated[int | None, Option(min=0, metavar="N", help="The fewest occurrences.")] = None,
    min_documents: Annotated[
        int | None, Option(min=0, metavar="N", help="The fewest documents. [default: by the subcorpus's size]")
    ] = None,
) -> None:
    """List the words, terms or collocations that are typical of a subcorpus.

    \b
    dvindex keywords corpus.duckdb --where genre=science --of terms
    dvindex keywords corpus.duckdb --where genre=news --versus genre=fiction --association g2
    """
    rows = index.keywords(
        where, versus, n,
        of=of, association=association, pos=pos, min_frequency=min_frequency, min_documents=min_documents,
    )  # fmt: skip
    for row in rows if output.is_table else ():
        row |= {"word": row.get("written", row["word"]), "collocate": row.get("collocate_written", "")}
    output.rows(rows, (*_NAMES[of], *_COUNTS))


def _sparkline(series: list[float]) -> str:
    step = -(-len(series) // _WIDEST_SPARKLINE)
    parts = [series[start : start + step] for start in range(0, len(series), step)]
    means = [sum(part) / len(part) for part in parts]
    return "".join(_BARS[max(round(8 * mean / max(means)), mean > 0)] for mean in means)


def trends(
    index: OpenIndex,
    output: Output,
    by: Annotated[str, Option(metavar="KEY", help="The metadata key with a date or a number.", show_default=False)],
    words: Annotated[
        list[str] | None, Argument(metavar="WORD", help="Only these, whatever their trend.", show_default=False)
    ] = None,
    period: Annotated[
        str | None, Option(metavar="UNIT", help="day, month, year, decade, century or a width. [default: year]")
    ] = None,
    direction: Annotated[str | None, Option(metavar="WAY", help="rising or falling. [default: both]")] = None,
    where: Where = None,
    n: Count = 20,
    pos: Tags = None,
    min_frequency: Annotated[
        int | None, Option(min=0, metavar="N", help="The fewest occurrences. [default: by the periods' sizes]")
    ] = None,
    max_p: Annotated[float | None, Option(metavar="P", help="The largest Mann-Kendall p. [default: 0.05]")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the first words, as .png, .svg or .pdf.")] = None,
) -> None:
    """List the words that rise or fall over a date or a number.

    \b
    dvindex trends corpus.duckdb --by date --plot trends.png
    dvindex trends corpus.duckdb telegraph telephone --by year --period decade
    """
    needed = needed_files(index.database) if plot else {}
    if plot:
        plots.check_target(plot, needed)
    rows = index.trends(
        by, n,
        words=words, where=where, pos=pos, period=period, direction=direction, min_frequency=min_frequency, max_p=max_p,
    )  # fmt: skip
    columns = ("word", "pos", "slope", "p", "frequency", "per_million", "documents")
    if output.is_table:
        span = f"{rows.periods[0]['period']} to {rows.periods[-1]['period']}"
        lines = [{**row, "word": row["written"], span: _sparkline(list(row["series"].values()))} for row in rows]
        output.rows(lines, (*columns, span))
    else:
        output.rows(rows, columns)
    if plot:
        plots.draw_trends(rows, by, plot, needed)
        notes.info(f"Wrote {plot}.")
