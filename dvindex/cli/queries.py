"""Commands that ask a space."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from dvindex.cli.options import Count, OpenIndex, Pos, SpaceName, SpaceNames, WordArgument
from dvindex.cli.output import Output
from dvindex.core.errors import notes

Out = Annotated[Path, Argument(metavar="OUT", help="The file to write.", show_default=False)]
WordList = Annotated[Path | None, Option("--words", metavar="FILE", help="Only these words, one a line.")]
SamePos = Annotated[bool, Option("--same-pos", help="Only neighbours with the word's part of speech.")]


def similar(
    index: OpenIndex, word: WordArgument, weighting: dict[str, Any], output: Output,
    n: Count = 10, space: SpaceName = "default", pos: Pos = None, same_pos: SamePos = False,
) -> None:  # fmt: skip
    """List a word's nearest neighbours.

    \b
    dvindex similar corpus.duckdb lorry -n 20
    """
    found = index.space(space, **weighting).most_similar(word, n, pos=pos, same_pos=same_pos)
    output.cells(("word", "pos", "score"), [(str(neighbour), neighbour.pos, score) for neighbour, score in found])


def compare(
    index: OpenIndex,
    weighting: dict[str, Any],
    output: Output,
    words: Annotated[list[str] | None, Argument(metavar="WORD", show_default=False)] = None,
    why: Annotated[bool, Option("--why", help="List the shared contexts, and each one's share of the score.")] = False,
    pairs: Annotated[Path | None, Option(metavar="FILE", help="Score a table of pairs instead.")] = None,
    n: Annotated[
        int | None, Option("-n", min=0, metavar="N", help="How many contexts. [default: 20 in a table, else all]")
    ] = None,
    columns: Annotated[str | None, Option(metavar="A,B", help="The columns of --pairs that hold the words.")] = None,
    spaces: SpaceNames = None,
    pos: Annotated[
        str | None, Option(metavar="TAG", help="The part of speech of bare words; for --pairs, also VERB,NOUN.")
    ] = None,
) -> None:
    """Score two words, or a list of pairs.

    \b
    dvindex compare corpus.duckdb lorry truck --why
    dvindex compare corpus.duckdb --pairs pairs.csv --space default --space window --csv
    """
    words, spaces = words or [], list(dict.fromkeys(spaces or ["default"]))
    if len(words) != (0 if pairs else 2) or (why and (pairs or len(spaces) > 1)):
        raise typer.BadParameter("give two words or --pairs FILE; --why takes two words and one space")
    if columns is not None and not pairs:
        raise typer.BadParameter("--columns belongs to --pairs FILE")
    if pairs:
        output.rows(
            index.compare_pairs(pairs, spaces, pos=pos, columns=columns.split(",") if columns else None, **weighting)
        )
    elif not why:
        output.rows([index.space(name, **weighting).compare(*words, pos=pos)[0] | {"space": name} for name in spaces])
    else:
        rows = index.space(spaces[0], **weighting).compare(*words, pos=pos, why=True)
        shown = rows[: 20 if n is None and output.is_table else n]
        total, listed = (sum(row["share"] for row in part) for part in (rows, shown))
        notes.info(f"The score is {total:.3f}, from {len(rows):,} shared contexts; these give {listed:.3f} of it.")
        output.rows(shown, ("basis", "share", "frequency1", "frequency2"))


def contexts(
    index: OpenIndex, word: WordArgument, weighting: dict[str, Any], output: Output,
    n: Count = 20, space: SpaceName = "default", pos: Pos = None,
) -> None:  # fmt: skip
    """List a word's most strongly associated contexts.

    \b
    dvindex contexts corpus.duckdb lorry --association log-dice
    """
    rows = index.space(space, **weighting).contexts(word, n, pos=pos, recurring_first=output.is_table)
    output.rows(rows, ("basis", "frequency", "score"))


def _wrote(paths: list[Path]) -> None:
    notes.info(f"Wrote {', '.join(map(str, paths))}.")


def thesaurus(
    index: OpenIndex,
    out: Out,
    weighting: dict[str, Any],
    n: Annotated[int, Option("-n", min=1, metavar="N", help="How many neighbours for each word.")] = 20,
    space: SpaceName = "default",
    pos: Annotated[
        str | None, Option(metavar="TAG", help="Only words and neighbours with this part of speech.")
    ] = None,
    same_pos: SamePos = False,
    words: WordList = None,
) -> None:
    """Write the nearest neighbours of every word, as .tsv, .csv or .parquet.

    \b
    dvindex thesaurus corpus.duckdb nouns.tsv --pos NOUN
    """
    _wrote(index.space(space, **weighting).thesaurus(out, n, pos=pos, same_pos=same_pos, words=words))


def export(
    index: OpenIndex,
    out: Out,
    weighting: dict[str, Any],
    space: SpaceName = "default",
    words: WordList = None,
    occurrences: Annotated[
        str | None, Option(metavar="WORD", help="A row for each occurrence of this word, with its sentence.")
    ] = None,
) -> None:
    """Write the matrix: .npz, .mtx, .parquet, .tsv, .csv, or word2vec's .txt and .bin.

    \b
    dvindex export corpus.duckdb matrix.npz
    dvindex export corpus.duckdb vectors.bin --svd 300
    """
    _wrote(index.space(space, **weighting).export(out, words=words, occurrences=occurrences))


def _values(column: Any) -> list[Any]:
    try:
        values = column.to_pylist(maps_as_pydicts="lossy")
    except OverflowError, ValueError:  # a date that Python cannot hold
        return column.cast("string").to_pylist()
    # DuckDB's integer sums arrive as decimals.
    return [_number(value) if isinstance(value, Decimal) else value for value in values]


def _number(value: Decimal) -> int | float:
    return float(value) if value.as_tuple().exponent else int(value)


def sql(index: OpenIndex, query: Annotated[str, Argument(metavar="QUERY", show_default=False)], output: Output) -> None:
    """Run a read-only SQL query.

    \b
    dvindex sql corpus.duckdb "FROM association WHERE target = 'lorry' ORDER BY g2 DESC LIMIT 5"
    """
    table = index.sql(query)
    names = table.column_names
    names = [f"{name}_{names[:i].count(name)}" if name in names[:i] else name for i, name in enumerate(names)]
    batches = (zip(*map(_values, batch.columns), strict=True) for batch in table.to_batches(10_000))
    output.cells(names, (row for batch in batches for row in batch))
