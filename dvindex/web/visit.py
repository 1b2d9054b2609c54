"""One request: its parameters, the links that carry its choices onward, and the notes that it raised."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from dvindex.api.index import Index
from dvindex.api.space import Space
from dvindex.core.errors import DvindexError, notes
from dvindex.core.text import Word

type Row = dict[str, Any]  # what fills a template
type Rows = Sequence[Mapping[str, Any]]  # a table
_LARGEST_NUMBER = 10**12
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def _divert(record: logging.LogRecord) -> bool:
    collected = _collected.get()
    if collected is not None:
        collected.append(record.getMessage())
    return collected is None


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Send this thread's notes to a list, and not to the terminal."""
    notes.addFilter(_divert)
    if not notes.isEnabledFor(logging.INFO):
        notes.setLevel(logging.INFO)
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


class Site:
    """What all requests share."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._stamp: str | None = None
        self.last_info: Row = {"spaces": [], "metadata": []}  # for pages that cannot open the index

    def info(self) -> Row:
        """`Index.info`, which the pickers of every page need, kept until the file changes."""
        stamp = self.index.database.stamp()
        if stamp is None or stamp != self._stamp:
            self.last_info, self._stamp = dict(self.index.info()), stamp
        return self.last_info

    def usual_space(self) -> str:
        names = [row["space"] for row in self.info()["spaces"]]
        return "default" if "default" in names or not names else names[0]


@dataclass
class Visit:
    site: Site
    path: str
    parameters: QueryParams

    @property
    def index(self) -> Index:
        return self.site.index

    @property
    def where(self) -> list[str]:
        return [each for each in self.parameters.getlist("where") if each.strip()]

    @property
    def space(self) -> Space:
        return self.index.space(self.text("space") or self.site.usual_space())

    def text(self, name: str) -> str | None:
        return self.parameters.get(name) or None

    def word(self, name: str = "word") -> str:
        typed = self.parameters.get(name, "")
        if not typed.strip():
            raise DvindexError("Type a word to look up.")
        return typed

    def number(self, name: str, default: int, most: int = _LARGEST_NUMBER) -> int:
        return whole_number(name, self.text(name) or str(default), most)

    def link(self, path: str, /, **parameters: Any) -> str:
        """A URL that keeps the chosen space and subcorpus, unless they are given too."""
        return _url(path, parameters | _unless_given(parameters, space=self.text("space"), where=self.where))

    def again(self, path: str | None = None, /, **changes: Any) -> str:
        """This URL with some parameters changed, or with None left out."""
        own = {name: self.parameters.getlist(name) for name in self.parameters}
        return _url(path or self.path, own | changes)


def whole_number(name: str, text: str, most: int = _LARGEST_NUMBER) -> int:
    if not (text.isdecimal() and len(text) < 20 and int(text) <= most):
        raise DvindexError(f"{name} must be a whole number from 0 to {most:,}, not {text!r}.")
    return int(text)


def _unless_given(given: Row, **defaults: Any) -> Row:
    return {name: value for name, value in defaults.items() if name not in given}


def _url(path: str, parameters: Row) -> str:
    pairs = [
        (name, each.label if isinstance(each, Word) else each)
        for name, value in parameters.items()
        for each in (value if isinstance(value, list) else [value])
        if each not in (None, "")
    ]
    return f"{path}?{urlencode(pairs, safe='/,')}" if pairs else path
