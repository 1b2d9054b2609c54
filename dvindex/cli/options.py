"""Options that several commands share."""

import inspect
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from dvindex.cli.output import SUFFIXES, Output
from dvindex.cli.output_file import printing_to
from dvindex.core.measures import MEASURES
from dvindex.core.similarities import SIMILARITIES
lazy from dvindex.api.index import Index

Command = Callable[..., None]
type OpenIndex = Index  # Typer reads annotations, and an alias keeps that from importing DuckDB

Db = Annotated[Path, Argument(metavar="DB", help="The index file.", show_default=False)]
WordArgument = Annotated[str, Argument(metavar="WORD", help="Such as bank or bank/NOUN.", show_default=False)]
SpaceName = Annotated[str, Option("--space", metavar="NAME", help="The space.")]
SpaceNames = Annotated[
    list[str] | None,
    Option("--space", metavar="NAME", help="A space; repeat for several. [default: default]"),
]
Count = Annotated[int, Option("-n", min=0, metavar="N", help="How many rows.")]
Pos = Annotated[str | None, Option(metavar="TAG", help="The part of speech of words typed without one.")]
Where = Annotated[
    list[str] | None,
    Option(metavar="CONDITION", help="A subcorpus: genre=news,interview or year>=1900. Repeats mean AND."),
]


def one_of(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}."


def output(
    as_json: Annotated[bool, Option("--json", help="An array of objects.")] = False,
    tsv: Annotated[bool, Option("--tsv", help="Exact text, for programs.")] = False,
    csv: Annotated[bool, Option("--csv", help="For spreadsheets.")] = False,
    output_file: Annotated[
        Path | None, Option("--output", metavar="FILE", help=f"Write the result to a file: {one_of(SUFFIXES)}")
    ] = None,
) -> Output:
    chosen = [name for name, given in (("json", as_json), ("tsv", tsv), ("csv", csv)) if given]
    if len(chosen) > 1:
        raise typer.BadParameter("give only one of --json, --tsv and --csv")
    if output_file is None:
        return Output(chosen[0] if chosen else "table")
    named = SUFFIXES.get(output_file.suffix.lower())
    if not (named or chosen):
        raise typer.BadParameter(f"its suffix names the format: {one_of(SUFFIXES)}", param_hint="--output")
    if chosen and named not in (None, "table", chosen[0]):
        raise typer.BadParameter(f"its suffix names another format than --{chosen[0]}", param_hint="--output")
    return Output(chosen[0] if chosen else str(named), output_file.expanduser())


def index(
    db: Db,
    wait: Annotated[
        float | None,
        Option(
            min=0,
            metavar="SECONDS",
            envvar="DVINDEX_WAIT",
            help="The longest wait for a busy index. [default: 10, and no limit while dvindex itself has it]",
        ),
    ] = None,
    threads: Annotated[int | None, Option(min=1, metavar="N", help="[default: all cores]")] = None,
    memory_limit: Annotated[str | None, Option(metavar="SIZE", help="DuckDB's share of memory, such as 1GB.")] = None,
) -> OpenIndex:
    opened = Index(os.fspath(db), write=True, wait=wait, threads=threads, memory_limit=memory_limit)
    opened.database.mapped = os.name == "posix"
    return opened


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split(",")))


def weighting(
    association: Annotated[str | None, Option(metavar="NAME", help=one_of(MEASURES))] = None,
    smoothing: Annotated[float | None, Option(help="PMI's exponent on context frequencies, such as 0.75.")] = None,
    shift: Annotated[float | None, Option(metavar="K", help="Subtract ln K from PMI.")] = None,
    similarity: Annotated[str | None, Option(metavar="NAME", help=one_of(SIMILARITIES))] = None,
    dimensions: Annotated[
        int | None, Option(min=0, metavar="N", help="Keep the N most frequent basis elements; 0 keeps all.")
    ] = None,
    beside_dimensions: Annotated[
        int | None, Option(min=0, metavar="N", help="The same, for the further parts of a joined space.")
    ] = None,
    min_count: Annotated[
        int | None,
        Option(min=0, metavar="N", help="The fewest tokens that a word needs. [default: by corpus size]"),
    ] = None,
    stop_words: Annotated[Path | None, Option(metavar="FILE", help="Words to leave out as contexts.")] = None,
    svd: Annotated[int | None, Option(min=0, metavar="N", help="Reduce to N dimensions; 0 does not.")] = None,
    svd_exponent: Annotated[float | None, Option(help="The power of the singular values.")] = None,
    svd_skip: Annotated[int | None, Option(min=0, metavar="N", help="Drop the first N dimensions.")] = None,
    svd_row_weight: Annotated[float | None, Option(help="Weight rows by this power of their frequency.")] = None,
    part_weights: Annotated[
        Any, Option(parser=_numbers, metavar="W,W", help="Reduce a joined space's parts apart, and add them so.")
    ] = None,
    verb_weights: Annotated[
        Any, Option(parser=_numbers, metavar="W,W", help="Add dimensions made from each part's verbs alone.")
    ] = None,
) -> dict[str, Any]:
    return {name: value for name, value in locals().items() if value is not None}


def paging(
    n: Count = 20,
    everything: Annotated[bool, Option("--all", help="Every hit.")] = False,
    offset: Annotated[int, Option(min=0, metavar="N", help="Skip so many hits.")] = 0,
    sample: Annotated[int | None, Option(min=0, metavar="N", help="Draw so many hits at random.")] = None,
    seed: Annotated[int, Option(min=0, help="For --sample.")] = 0,
    one_per: Annotated[
        str | None, Option(metavar="UNIT", help="Only the first hit of each document, or of each sentence.")
    ] = None,
    sort: Annotated[
        str | None, Option(metavar="ORDER", help="good, for dictionary examples first; left; right; or a key.")
    ] = None,
    meta: Annotated[list[str] | None, Option(metavar="KEY,KEY", help="Add columns of metadata.")] = None,
    around: Annotated[int, Option("--context", min=0, metavar="N", help="Add so many sentences on either side.")] = 0,
) -> dict[str, Any]:
    options = {"n": None if everything else n, "offset": offset, "sample": sample, "seed": seed, "one_per": one_per}
    return options | {"sort": sort, "meta": meta, "context": around}


_GROUPS: dict[str, Callable[..., Any]] = {"paging": paging, "weighting": weighting, "output": output, "index": index}


def with_groups(command: Command) -> Command:
    """Let a parameter named after one of the functions above stand for that function's options and get its result."""
    own = inspect.signature(command).parameters
    groups = {name: inspect.signature(make).parameters for name, make in _GROUPS.items() if name in own}

    @wraps(command)
    def expanded(**given: Any) -> None:
        for group, members in groups.items():
            given[group] = _GROUPS[group](**{name: given.pop(name) for name in members})
        file = given["output"].file if "output" in groups else None
        with printing_to(file, given) if file else nullcontext():
            command(**given)

    shared = {name: parameter for group in _GROUPS for name, parameter in groups.get(group, {}).items()}
    first = {"db": shared["db"]} if "db" in shared else {}
    merged = first | {name: parameter for name, parameter in own.items() if name not in groups} | shared
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in merged.values()]
    expanded.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    expanded.__annotations__ = {name: parameter.annotation for name, parameter in merged.items()}
    return expanded
