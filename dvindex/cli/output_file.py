"""Sending a command's result to a file, which PowerShell's `>` would save in another encoding."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any
lazy import shutil
lazy import tempfile

from dvindex.core.errors import DvindexError, FindingsError, notes
from dvindex.core.files import Needed, check_outputs, expand_wildcards, replacing
lazy from dvindex.api.needed import needed_files


def _inputs(arguments: Mapping[str, Any]) -> Iterator[object]:
    for name, value in arguments.items():
        if isinstance(value, Mapping):
            yield from _inputs(value)
        elif name in ("paths", "others"):
            yield from map(Path, expand_wildcards(value))
        else:
            yield from value if isinstance(value, list | tuple) else [value]


def _protected(file: Path, arguments: Mapping[str, Any]) -> Needed:
    inputs = list(_inputs(arguments))
    folders = [os.path.realpath(path) for path in inputs if isinstance(path, Path) and path.is_dir()]
    if file.exists() and any(map((file.parent.resolve() / file.name).is_relative_to, folders)):
        raise DvindexError(f"Cannot write {file}: it is in a folder that this command reads. Choose another name.")
    return needed_files(arguments["index"].database, *inputs)


@contextmanager
def printing_to(file: Path, arguments: Mapping[str, Any]) -> Iterator[None]:
    """The file gets what the command with these arguments prints, once that is complete."""
    needed = _protected(file, arguments)
    check_outputs(file, needed=needed)
    findings = None
    # It has no name meanwhile, so that an ingest of its folder does not meet it.
    with tempfile.TemporaryFile(dir=file.parent) as held, io.TextIOWrapper(held, "utf-8", newline="") as printed:
        try:
            with redirect_stdout(printed):
                yield
        except FindingsError as error:
            findings = error
        printed.seek(0)
        with replacing(file, needed=needed) as (draft,), draft.open("wb") as copy:
            shutil.copyfileobj(held, copy)
    notes.info(f"Wrote {file}.")
    if findings:
        raise findings
