"""One request: its parameters, the corpus that they choose, and the links that carry those choices onward."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from dvindex.api.index import Index
from dvindex.api.space import Space
from dvindex.core.errors import DvindexError, some
from dvindex.core.text import Word
from dvindex.web.departure import Departure

type Row = dict[str, Any]  # what fills a template
type Rows = Sequence[Mapping[str, Any]]  # a table
MOST_ROWS = 5_000  # on one page
_LARGEST_NUMBER = 10**12
_MOST_KEPT = 64


class Site:
    """What all requests share."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.info: Row = {"spaces": [], "metadata": []}  # `Index.info`, as it was when the index could last be opened
        self._stamp: str | None = None
        self._kept: dict[Hashable, Any] = {}

    def refresh(self) -> None:
        stamp = self.index.database.stamp()
        if stamp is None or stamp != self._stamp:
            self.info, self._kept, self._stamp = dict(self.index.info()), {}, stamp

    def kept[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """A small result that many pages need, until the file changes."""
        if len(self._kept) > _MOST_KEPT:
            self._kept = {}
        kept = self._kept
        if key not in kept:
            kept[key] = make()
        return kept[key]

    @property
    def subcorpora(self) -> dict[str, list[str]]:
        """The conditions that each space was counted under."""
        return {row["space"]: row["subcorpus"] or [] for row in self.info["spaces"]}

    @property
    def grouping_keys(self) -> list[str]:
        """The metadata keys, those with a few short values first."""
        rows = sorted(self.info["metadata"], key=lambda row: (len(row["examples"][0] or "") > 40, row["values"]))
        return [row["key"] for row in rows if row["values"] > 1]

    def space_of(self, where: Iterable[str]) -> str | None:
        """A space that counts just this subcorpus."""
        names = [name for name, own in self.subcorpora.items() if _selection(own) == _selection(where)]
        return "default" if "default" in names else next(iter(names), None)

    def check_space(self, name: str) -> None:
        if name not in (spaces := self.subcorpora):
            message = f"There is no space named {name!r}. The spaces are: {some(spaces)}."
            raise DvindexError(message).offering(name, spaces)


def _selection(where: Iterable[str]) -> set[tuple[str, frozenset[str]]]:
    """Conditions without what makes no difference: order, letter case and spacing."""
    tight = (re.sub(r"\s*([=!<>,])\s*", r"\1", text.strip().casefold()).replace("==", "=") for text in where)
    return {(key, frozenset(values.split(","))) for key, _, values in (text.partition("=") for text in tight)}


@dataclass
class Visit:
    site: Site
    path: str
    parameters: QueryParams
    departure: Departure = field(default_factory=Departure)
    found_words: dict[str, Rows] = field(default_factory=dict)  # so that a page looks each up once

    @property
    def index(self) -> Index:
        return self.site.index

    @property
    def where(self) -> list[str]:
        """The subcorpus that was typed, or else that of the chosen space."""
        return self.texts("where") or self.site.subcorpora.get(self.text("space") or "", [])

    @cached_property
    def space_name(self) -> str:
        """The space that was chosen, or else the subcorpus's own, or else one of the whole corpus."""
        site = self.site
        return (
            self.text("space")
            or site.space_of(self.where)
            or site.space_of([])
            or next(iter(site.subcorpora), "default")
        )

    @property
    def space(self) -> Space:
        return self.index.space(self.space_name)

    @property
    def space_where(self) -> list[str]:
        return self.site.subcorpora.get(self.space_name, [])

    @property
    def space_fits(self) -> bool:
        """Whether neighbours and contexts come from the same sentences as the rest of the page."""
        return _selection(self.space_where) == _selection(self.where)

    def sizes(self, by: str | None = None, where: Sequence[str] = ()) -> Rows:
        return self.site.kept(("sizes", by, *where), partial(self.index.sizes, by, where=where))

    def text(self, name: str) -> str | None:
        return self.parameters.get(name) or None

    def texts(self, name: str) -> list[str]:
        return [text for text in self.parameters.getlist(name) if text.strip()]

    def word(self, name: str = "word") -> str:
        typed = self.parameters.get(name, "")
        if not typed.strip():
            raise DvindexError("Type a word to look up.")
        return typed

    def number(self, name: str, default: int, most: int = _LARGEST_NUMBER, least: int = 0) -> int:
        return whole_number(name, self.text(name) or str(default), most, least)

    def optional_number(self, name: str) -> int | None:
        return self.number(name, 0) if self.text(name) else None

    def rows(self, default: int, most: int = MOST_ROWS) -> int:
        return self.number("n", default, most, least=1)

    def link(self, path: str, /, **parameters: Any) -> str:
        """A URL that keeps the chosen space and subcorpus, unless they are given too."""
        chosen = {"space": self.text("space"), "where": self.texts("where")}
        return _url(path, parameters | {name: value for name, value in chosen.items() if name not in parameters})

    def again(self, path: str | None = None, /, **changes: Any) -> str:
        """This URL with some parameters changed, or with None left out."""
        own = {name: self.parameters.getlist(name) for name in self.parameters}
        return _url(path or self.path, own | changes)

    def in_whole_corpus(self) -> str:
        space = self.text("space")
        is_whole = self.site.subcorpora.get(space or "") == []
        return self.again(where=None, offset=None, space=space if is_whole else None)


def whole_number(name: str, text: str, most: int = _LARGEST_NUMBER, least: int = 0) -> int:
    if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
        raise DvindexError(f"{name} must be a whole number from {least} to {most:,}, not {text!r}.")
    return int(text)


def _url(path: str, parameters: Row) -> str:
    pairs = [
        (name, value.label if isinstance(value, Word) else value)
        for name, values in parameters.items()
        for value in (values if isinstance(values, list) else [values])
        if value not in (None, "")
    ]
    return f"{path}?{urlencode(pairs, safe='/,')}" if pairs else path
