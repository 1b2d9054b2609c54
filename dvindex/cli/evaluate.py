"""The `senses` and `eval` commands."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from dvindex.cli.options import Command, OpenIndex, Pos, SpaceNames, WordArgument
from dvindex.cli.output import Output, printable
from dvindex.core.errors import check_choice, notes
lazy from dvindex import evaluation
lazy from dvindex.api.needed import needed_files
lazy from dvindex.evaluation import plots, rank_senses
lazy from dvindex.evaluation.report import Report

Gold = Annotated[list[Path], Argument(metavar="GOLD", help="Tables of two words and a rating.", show_default=False)]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the result, as .png, .svg or .pdf.")]
Table = Annotated[str | None, Option(metavar="NAME", help="Print one detail table instead; see above.")]
Neighbours = Annotated[int, Option(min=1, metavar="N", help="How many neighbours vote.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="For everything that is drawn at random.")]

# Each command's detail tables, with their titles. One without a title is too long to print unasked.
_TABLES: dict[str, Mapping[str, str | None]] = {
    "rank_senses": {},
    "similarity": {
        "tests": "Paired tests, on the pairs that both spaces cover",
        "regression": "Multiple regression of the ratings on all spaces",
        "pairs": None,
    },
    "choice": {"tests": "Differences between models", "questions": None},
    "priming": {"anova": "Mixed ANOVA", "relations": "Priming by relation", "items": None},
    "senses": {
        "tests": "Differences between models, and the share of nouns that both get right",
        "bands": "By corpus frequency",
        "curve": "Learning curve",
        "words": None,
    },
    "thesaurus": {"tests": "Paired tests over the target words", "words": None},
    "grid": {"matrix": "Pearson's r"},
}


def _present(
    name: str, run: Callable[[], Report], output: Output, table: str | None, plot: Path | None,
    index: OpenIndex, inputs: Sequence[object], columns: Sequence[str] = (),
) -> None:  # fmt: skip
    """Refuse a wrong table or picture before the experiment, which may take minutes."""
    if table is not None:
        check_choice("table", table, _TABLES[name])
    needed = needed_files(index.database, *inputs) if plot else {}
    if plot:
        plots.check_target(plot, needed)
    report = run()
    if table:
        if not report.details[table]:
            notes.info(f"The table {table} is empty: it needs more spaces or items, or a second --vary.")
        output.rows(report.details[table])
    else:
        output.rows(report, [column for column in columns if any(column in row for row in report)])
        for key, title in _TABLES[name].items():
            if output.is_table and title and report.details[key]:
                print(f"\n{printable(title)} (--table {key})")
                output.rows(report.details[key])
    if plot:
        plots.draw(name, report, plot, needed)
        notes.info(f"Wrote {plot}.")


def senses(
    index: OpenIndex, word: WordArgument, weighting: dict[str, Any], output: Output,
    spaces: SpaceNames = None, neighbours: Neighbours = 50, plot: Plot = None,
    pos: Annotated[str, Option(metavar="TAG", help="NOUN or VERB.")] = "NOUN",
    n: Annotated[int | None, Option("-n", min=0, metavar="N", help="How many senses. [default: all]")] = None,
) -> None:  # fmt: skip
    """Rank a word's WordNet senses by their prevalence in this corpus.

    \b
    dvindex senses corpus.duckdb bank --space news --space fiction
    """
    _present(
        "rank_senses",
        lambda: rank_senses(index, word, spaces, pos=pos, neighbours=neighbours, n=n, **weighting),
        output, None, plot, index, [weighting.get("stop_words")],
        ("space", "rank", "sense", "score", "share", "evidence", "definition"),
    )  # fmt: skip


def similarity(
    index: OpenIndex, gold: Gold, weighting: dict[str, Any], output: Output,
    spaces: SpaceNames = None, pos: Pos = None, table: Table = None, plot: Plot = None, seed: Seed = 0,
    common: Annotated[bool, Option("--common", help="Only pairs that every space covers.")] = False,
) -> None:  # fmt: skip
    """Correlate scores with similarity ratings. Detail tables: tests, regression, pairs.

    \b
    dvindex eval similarity corpus.duckdb rg65.tsv --pos NOUN --space default --space window
    """
    _present(
        "similarity",
        lambda: evaluation.similarity(index, gold, spaces, pos=pos, common=common, seed=seed, **weighting),
        output, table, plot, index, [*gold, weighting.get("stop_words")],
    )  # fmt: skip


def choice(
    index: OpenIndex, weighting: dict[str, Any], output: Output,
    questions: Annotated[
        Path | None, Argument(metavar="QUESTIONS", help="question, answer, choice1, choice2...")
    ] = None,
    wordnet: Annotated[
        int | None, Option(min=1, metavar="N", help="Make N questions from WordNet instead.")
    ] = None,
    hits: Annotated[
        str, Option(metavar="UNIT", help="What PMI-IR and LC-IR count: documents or sentences.")
    ] = "documents",
    spaces: SpaceNames = None, pos: Pos = None, table: Table = None, plot: Plot = None, seed: Seed = 0,
) -> None:  # fmt: skip
    """Answer multiple-choice synonym questions. Detail tables: tests, questions.

    \b
    dvindex eval choice corpus.duckdb toefl.csv
    dvindex eval choice corpus.duckdb --wordnet 300 --space default --space window
    """
    if (questions is None) == (wordnet is None):
        raise typer.BadParameter("give either a file of questions or --wordnet N")

    def run() -> Report:
        asked = questions or evaluation.wordnet_questions(index, wordnet or 0, pos=pos, seed=seed)
        return evaluation.choice(index, asked, spaces, pos=pos, hits=hits, **weighting)

    _present("choice", run, output, table, plot, index, [questions, weighting.get("stop_words")])


def priming(
    index: OpenIndex, weighting: dict[str, Any], output: Output,
    items: Annotated[
        Path, Argument(metavar="ITEMS", help="target, prime, and perhaps relation and unrelated.")
    ],
    min_frequency: Annotated[int, Option(min=0, metavar="N", help="Drop items with a rarer word.")] = 100,
    spaces: SpaceNames = None, pos: Pos = None, table: Table = None, plot: Plot = None,
) -> None:  # fmt: skip
    """Test whether related primes are closer than unrelated ones. Detail tables: anova, relations, items.

    \b
    dvindex eval priming corpus.duckdb primes.csv --space default --space window
    """
    _present(
        "priming",
        lambda: evaluation.priming(index, items, spaces, pos=pos, min_frequency=min_frequency, **weighting),
        output, table, plot, index, [items, weighting.get("stop_words")],
    )  # fmt: skip


def first_senses(
    index: OpenIndex, weighting: dict[str, Any], output: Output,
    spaces: SpaceNames = None, neighbours: Neighbours = 50,
    min_frequency: Annotated[int, Option(min=1, metavar="N", help="Leave out rarer nouns.")] = 10,
    curve: Annotated[bool, Option("--curve", help="Also count 5, 10, 25 and 50% of the sentences.")] = False,
    sample: Annotated[
        list[float] | None, Option(metavar="SHARE", help="A point for the curve, such as 0.2; repeat it.")
    ] = None,
    table: Table = None, plot: Plot = None, seed: Seed = 0,
) -> None:  # fmt: skip
    """Score each noun's top-ranked sense on SemCor. Detail tables: tests, bands, curve, words.

    \b
    dvindex eval senses corpus.duckdb --space default --space window --curve --plot senses.png
    """
    samples = sample or (evaluation.CURVE if curve or table == "curve" else ())
    _present(
        "senses",
        lambda: evaluation.senses(
            index, spaces, neighbours=neighbours, min_frequency=min_frequency, samples=samples, seed=seed,
            **weighting,
        ),
        output, table, plot, index, [weighting.get("stop_words")],
    )  # fmt: skip


def thesaurus(
    index: OpenIndex, weighting: dict[str, Any], output: Output,
    roget: Annotated[Path | None, Option(metavar="FILE", help="Roget: term, section, head.")] = None,
    pos: Annotated[str | None, Option(metavar="TAG", help="NOUN or VERB. [default: both]")] = None,
    words: Annotated[Path | None, Option(metavar="FILE", help="Your own target words, one a line.")] = None,
    targets: Annotated[int, Option(min=1, metavar="N", help="How many target words to choose.")] = 100,
    n: Annotated[
        list[int] | None, Option("-n", min=1, metavar="N", help="Neighbours; repeat it. [default: 20, 30, 40, 50]")
    ] = None,
    spaces: SpaceNames = None, table: Table = None, plot: Plot = None, seed: Seed = 0,
) -> None:  # fmt: skip
    """Count the neighbours that WordNet or Roget relates to their word. Detail tables: tests, words.

    \b
    dvindex eval thesaurus corpus.duckdb --roget roget.tsv --space default --space window
    """
    _present(
        "thesaurus",
        lambda: evaluation.thesaurus(
            index, spaces, roget=roget, pos=pos, words=words, targets=targets, sizes=n, seed=seed, **weighting
        ),
        output, table, plot, index, [roget, words, weighting.get("stop_words")],
    )  # fmt: skip


def grid(
    index: OpenIndex, gold: Gold, weighting: dict[str, Any], output: Output,
    vary: Annotated[
        list[str] | None,
        Option(metavar="OPTION=A,B", help="Of `space add`; repeat it. [default: Padó & Lapata's grid]"),
    ] = None,
    preset: Annotated[str, Option(metavar="NAME", help="What is not varied.")] = "pado-lapata",
    spaces: Annotated[
        list[str] | None, Option("--space", metavar="NAME", help="A stored space to list beside the grid.")
    ] = None,
    pos: Pos = None, table: Table = None, plot: Plot = None, seed: Seed = 0,
) -> None:  # fmt: skip
    """Correlate every combination of options with ratings, and store nothing. Detail table: matrix.

    \b
    dvindex eval grid corpus.duckdb ratings.tsv
    dvindex eval grid corpus.duckdb ratings.tsv --vary context=direct,window:2 --vary association=ppmi,g2
    """
    axes: dict[str, list[str]] = {}
    for axis in vary or ():
        name, _, values = axis.partition("=")
        if not values.strip(", "):
            raise typer.BadParameter(f"write --vary like context=minimum,medium, not {axis!r}")
        axes.setdefault(name.strip(), []).extend(filter(None, map(str.strip, values.split(","))))
    _present(
        "grid",
        lambda: evaluation.grid(
            index, gold, axes, preset=preset, spaces=spaces or (), pos=pos, seed=seed, **weighting
        ),
        output, table, plot, index, [*gold, weighting.get("stop_words"), *chain(*axes.values())],
        ("gold", "space", "pairs", "covered", "pearson", "pearson_low", "pearson_high", "spearman"),
    )  # fmt: skip


COMMANDS: dict[str, Command] = {
    "similarity": similarity,
    "choice": choice,
    "priming": priming,
    "senses": first_senses,
    "thesaurus": thesaurus,
    "grid": grid,
}
