"""The `dvindex` program: its commands, and what becomes of errors."""

import gc
import logging
import os
import re
import sys
from typing import Annotated, Any

import typer

from dvindex.cli import corpus, demo, entries, evaluate, keywords, queries, searching, serve, spaces, word_use
from dvindex.cli.options import Command, with_groups
from dvindex.cli.output import as_option, printable
from dvindex.cli.process import prepare_process
from dvindex.core.errors import DvindexError, UsageError, notes, worded
from dvindex.core.version import VERSION

COMMANDS: dict[str, Command] = {
    "demo": demo.demo_with(lambda arguments: run(arguments)),
    "ingest": corpus.ingest,
    "remove": corpus.remove,
    "info": corpus.info,
    "similar": queries.similar,
    "compare": queries.compare,
    "contexts": queries.contexts,
    "sketch": word_use.sketch,
    "examples": word_use.examples,
    "search": searching.search,
    "frequency": searching.frequency,
    "keywords": keywords.keywords,
    "trends": keywords.trends,
    "entry": entries.entry,
    "shift": word_use.shift,
    "thesaurus": queries.thesaurus,
    "senses": evaluate.senses,
    "export": queries.export,
    "sql": queries.sql,
    "serve": serve.serve,
    "check": corpus.check,
    "compact": corpus.compact,
    "merge": corpus.merge,
}
GROUPS: dict[str, tuple[str, dict[str, Command]]] = {
    "space": ("Define, list, show and drop spaces.", spaces.COMMANDS),
    "eval": ("Test spaces against human judgements and WordNet.", evaluate.COMMANDS),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"dvindex {VERSION}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Semantic spaces from dependency-parsed corpora, in one DuckDB file.

    \b
    dvindex ingest corpus.duckdb parsed/
    dvindex similar corpus.duckdb lorry
    """


def _app(commands: dict[str, Command], **settings: Any) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False, **settings)
    for name, command in commands.items():
        app.command(name)(with_groups(command))
    return app


def build_app(first_argument: str | None = None) -> typer.Typer:
    """Typer builds every command before it runs one, so leave out those that were not named."""
    named = first_argument in COMMANDS or first_argument in GROUPS
    commands = {name: command for name, command in COMMANDS.items() if name == first_argument or not named}
    app = _app(
        commands,
        callback=_top,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name, (summary, members) in GROUPS.items():
        if name == first_argument or not named:
            app.add_typer(_app(members), name=name, help=summary)
    return app


def _say(message: object) -> None:
    print("\n".join(map(printable, worded(message, as_option).split("\n"))), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(record)


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status."""
    handlers, level = notes.handlers, notes.level
    notes.handlers = [_Notes()]
    notes.setLevel(logging.INFO)
    try:
        if odd := [argument for argument in arguments if re.search("[\ud800-\udfff]", argument)]:
            raise UsageError(f"The argument {odd[0]!r} is not UTF-8 text.")
        build_app(arguments[0] if arguments else None)(arguments, prog_name="dvindex")
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return 130
    except (DvindexError, OSError, MemoryError) as error:
        _say(f"Error: {worded(error, as_option) or 'out of memory.'}")
        return 2 if isinstance(error, UsageError) else 1
    finally:
        notes.handlers = handlers
        notes.setLevel(level)
    return 0


def main() -> None:
    prepare_process(sys.argv[1:])
    status = run(sys.argv[1:])
    if status == 130:
        _say("Interrupted. The index is intact, and the same command carries on.")
        sys.stderr.flush()
        os._exit(status)  # without waiting for worker threads
    gc.freeze()  # the collections at exit would visit every imported object
    sys.exit(status)
