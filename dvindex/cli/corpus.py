"""Commands that change or inspect the corpus."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from dvindex.cli.options import OpenIndex
from dvindex.cli.output import Output, as_option, printable, short_path
from dvindex.cli.progress import progress_bar
from dvindex.cli.spaces import SPACE_COLUMNS
from dvindex.core.errors import FindingsError, notes, worded
from dvindex.core.files import expand_wildcards
lazy from dvindex.ingest.report import FileReport, IngestError

Paths = Annotated[list[str], Argument(metavar="PATH", show_default=False)]
_SIZES = ("format", "scheme", "sentences", "tokens")
_SOURCE_COLUMNS = ("path", *_SIZES, "language")
_LISTED = 40


def _files(rows: list[dict[str, Any]], output: Output, columns: tuple[str, ...]) -> None:
    """For people, a long list of files is summed up by kind."""
    if output.is_table and len(rows) > _LISTED:
        kinds: dict[tuple[Any, ...], Counter[str]] = {}
        keys = [name for name in ("status", "format", "scheme", "language") if name in columns]
        for row in rows:
            sizes = {"files": 1, "sentences": row["sentences"] or 0, "tokens": row["tokens"] or 0}
            kinds.setdefault(tuple(row[name] for name in keys), Counter()).update(sizes)
        output.rows([dict(zip(keys, kind, strict=True)) | sizes for kind, sizes in kinds.items()])
    else:
        output.rows(rows, columns)


def _report(report: list[FileReport], output: Output) -> None:
    rows: list[dict[str, Any]] = [{**row, "note": row["note"] and worded(row["note"], as_option)} for row in report]
    noted = [row for row in rows if row["note"] and row["status"] != "refused"]
    for row in noted[:_LISTED]:
        notes.info(f"{short_path(row['path'])}: {row['note']}.")
    if len(noted) > _LISTED:
        notes.info(f"{len(noted) - _LISTED:,} more files have a note; --json lists them all.")
    _files(
        [row for row in rows if row["status"] != "passed over" or not output.is_table],
        output,
        ("path", "status", *_SIZES, "language"),
    )


def _pairs(meta: list[str] | None) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in meta or ()]
    if any(not (key.strip() and equals) for key, equals, _ in pairs):
        raise typer.BadParameter("write KEY=VALUE, as in genre=news", param_hint="--meta")
    return {key.strip(): value.strip() for key, _, value in pairs}


def ingest(
    index: OpenIndex,
    paths: Paths,
    output: Output,
    format: Annotated[
        str | None, Option(metavar="NAME", help="conllu, conllx, wacky and so on. [default: recognised]")
    ] = None,
    columns: Annotated[
        str | None,
        Option(metavar="NAMES", help="An unusual layout, such as id,form,lemma,upos,_,head,deprel."),
    ] = None,
    sentence_tag: Annotated[
        str | None, Option(metavar="TAG", help="A vertical's sentence tag. [default: s or sentence]")
    ] = None,
    scheme: Annotated[str | None, Option(metavar="NAME|FILE", help="The label scheme. [default: recognised]")] = None,
    language: Annotated[
        str | None, Option(metavar="CODE|FILE", help="The language, such as de. [default: recognised]")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="[default: utf-8]")] = None,
    meta: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Metadata for all these files.")] = None,
    meta_file: Annotated[Path | None, Option(metavar="TABLE", help="Metadata by file or document name.")] = None,
    skip_invalid: Annotated[
        bool, Option("--skip-invalid", help="Leave bad sentences out, rather than their files.")
    ] = False,
    prune: Annotated[bool, Option("--prune", help="Drop sources that have vanished from these folders.")] = False,
    preset: Annotated[str | None, Option(metavar="NAME", help="What the space `default` is in a new index.")] = None,
    parser: Annotated[str | None, Option(metavar="MODEL", help="Parse raw text with this spaCy model.")] = None,
    text_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of a table that holds raw text. [default: text]")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The name under which standard input is kept.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers read and count.")
    ] = None,
) -> None:
    """Add or update files, folders, archives or - (standard input), and bring every space up to date.

    \b
    dvindex ingest corpus.duckdb parsed/ --meta genre=news
    """
    reading = {
        "format": format,
        "columns": columns,
        "sentence_tag": sentence_tag,
        "scheme": scheme,
        "language": language,
        "encoding": encoding,
        "text_column": text_column,
    }
    try:
        with progress_bar() as progress:
            rows = index.ingest(
                *expand_wildcards(paths), preset=preset, meta=_pairs(meta), meta_file=meta_file, prune=prune, name=name,
                cluster=cluster, progress=progress, parser=parser, skip_invalid=skip_invalid, **reading,
            )  # fmt: skip
    except IngestError as error:
        _report(error.report, output)
        raise
    _report(rows, output)


def remove(index: OpenIndex, paths: Paths, output: Output) -> None:
    """Take files or folders out again, whether or not they are still on disk.

    \b
    dvindex remove corpus.duckdb parsed/wrong.conllu
    """
    _report(index.remove(*expand_wildcards(paths)), output)


def merge(
    index: OpenIndex,
    others: Annotated[list[Path], Argument(metavar="OTHER", show_default=False)],
    output: Output,
) -> None:
    """Add other indexes to this one, without parsing again.

    \b
    dvindex merge all.duckdb news.duckdb novels.duckdb
    """
    _report(index.merge(*expand_wildcards(others)), output)


def info(index: OpenIndex, output: Output) -> None:
    """Show the sources, their sizes, schemes and languages, the metadata keys and the spaces.

    \b
    dvindex info corpus.duckdb
    """
    found = index.info()
    if not output.is_table:
        output.rows([found] if output.format == "json" else found["sources"], _SOURCE_COLUMNS)
        return
    sizes = ", ".join(
        f"{found[name]:,} {name}"
        for name in ("tokens", "sentences", "documents", "rejects")
        if found[name] or name != "rejects"
    )
    print(f"{printable(short_path(found['path']))}: {sizes}, {found['bytes'] / 1e6:,.1f} MB\n")
    _files(found["sources"], output, _SOURCE_COLUMNS)
    if found["metadata"]:
        print()
        output.rows(
            [
                {"metadata": row["key"], "values": row["values"], "commonest": _clipped(row["examples"])}
                for row in found["metadata"]
            ]
        )
    print()
    output.rows(found["spaces"], SPACE_COLUMNS)


def _clipped(values: list[str]) -> str:
    text = ", ".join(values)
    return text if len(text) <= 80 else text[:79] + "…"


def check(index: OpenIndex, output: Output) -> None:
    """Recount every space from the stored sentences, and report any difference.

    \b
    dvindex check corpus.duckdb
    """
    rows = index.check()
    output.rows(rows)
    if failed := [str(row["check"]) for row in rows if row["differences"]]:
        raise FindingsError(
            f"There are differences in: {'; '.join(failed)}. To recount a space, drop it and add it again."
        )


def compact(index: OpenIndex, output: Output) -> None:
    """Give free disk space back.

    \b
    dvindex compact corpus.duckdb
    """
    output.rows([index.compact()])
