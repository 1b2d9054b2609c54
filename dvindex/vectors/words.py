"""A space's words, as arrays that a cache can map without reading them, and without Arrow."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from dvindex.core.arrays import Array
from dvindex.core.errors import UnknownWordError, parameter
from dvindex.core.lookup import Entry, Lookup
from dvindex.core.text import TAGS, Word, loosen
lazy from dvindex.core.columns import flat, strings, to_numpy

_LOOSENED_BYTES = np.array([byte > 127 or chr(byte) in "#|" or chr(byte).isupper() for byte in range(256)])


@dataclass(frozen=True)
class Strings:
    utf8: Array
    bounds: Array

    @classmethod
    def of(cls, column: pa.Array | pa.ChunkedArray) -> Strings:
        _, bounds, data = pa.concat_arrays([flat(column), strings([])]).buffers()
        bounds = np.frombuffer(bounds, np.int32, len(column) + 1)
        return cls(np.frombuffer(data or b"", np.uint8, bounds[-1]), bounds)

    @cached_property
    def _views(self) -> tuple[memoryview, memoryview]:
        """Many times as fast to index as arrays."""
        return self.utf8.data, self.bounds.data

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> str:
        utf8, bounds = self._views
        return str(utf8[bounds[index] : bounds[index + 1]], "utf-8")

    def places(self, text: str) -> range:
        """Where sorted strings equal this one."""
        first = last = bisect.bisect_left(self, text)
        while last < len(self) and self[last] == text:
            last += 1
        return range(first, last)

    def to_arrow(self) -> pa.Array:
        return pa.Array.from_buffers(pa.string(), len(self), [None, *map(pa.py_buffer, (self.bounds, self.utf8))])


@dataclass(frozen=True)
class WordList:
    """In order of spelling and tag, so that a word's number also breaks ties."""

    spellings: Strings
    tags: Array  # places in TAGS
    tokens: Array

    @classmethod
    def of(cls, words: pa.Table) -> WordList:
        return cls(Strings.of(words["word"]), _tag_numbers(words["pos"]), to_numpy(words["tokens"]))

    def __len__(self) -> int:
        return len(self.tags)

    def word(self, number: int) -> Word:
        return Word(self.spellings[number], TAGS[self.tags[number]])

    def table(self, rows: Array) -> pa.Table:
        tags = strings([tag or None for tag in TAGS]).take(self.tags[rows])
        return pa.table({"word": self.spellings.to_arrow().take(rows), "pos": tags, "tokens": self.tokens[rows]})


@dataclass(frozen=True)
class Forms:
    """Inflected forms in order, each with a lemma."""

    spellings: Strings
    lemmas: Strings
    tags: Array
    shares: Array  # of the lemma's tokens

    @classmethod
    def of(cls, forms: pa.Table) -> Forms:
        return cls(
            Strings.of(forms["spelling"]),
            Strings.of(forms["lemma"]),
            _tag_numbers(forms["pos"]),
            to_numpy(forms["share"]),
        )


def _tag_numbers(tags: pa.ChunkedArray) -> Array:
    return to_numpy(pc.index_in(tags, strings(TAGS))).astype(np.int8)


@dataclass
class Lexicon(Lookup):
    """The words that are frequent enough for a space. A word's number is its row."""

    words: WordList
    forms: Forms
    has_row: Array
    keep_case: bool
    threshold: int
    all_words: Callable[[], WordList] | None  # whatever their frequency

    unusable = "has no contexts in this space: none of its paths is counted here"

    def __post_init__(self) -> None:
        self.tags, self.tokens, self.word = self.words.tags, self.words.tokens, self.words.word

    def __len__(self) -> int:
        return len(self.words)

    def _entry(self, row: int) -> Entry:
        return Entry(self.word(row), int(self.tokens[row]), row, bool(self.has_row[row]))

    def spelt(self, spelling: str) -> list[Entry]:
        return list(map(self._entry, self.words.spellings.places(spelling)))

    @cached_property
    def _marked(self) -> dict[str, list[str]]:
        spellings, found = self.words.spellings, defaultdict(list)
        odd = np.flatnonzero(_LOOSENED_BYTES[spellings.utf8])
        for row in np.unique(np.searchsorted(spellings.bounds, odd, "right") - 1).tolist():
            found[loosen(spellings[row])].append(spellings[row])
        return found

    def marked_like(self, spelling: str) -> Iterable[str]:
        return self._marked.get(loosen(spelling), ())

    @cached_property
    def _by_frequency(self) -> Array:
        return np.argsort(-self.tokens, kind="stable")

    def commonest(self, n: int) -> list[Entry]:
        return list(map(self._entry, self._by_frequency[:n].tolist()))

    def lemmas_of(self, form: str) -> Iterable[tuple[Word, float]]:
        forms = self.forms
        return ((Word(forms.lemmas[i], TAGS[forms.tags[i]]), forms.shares[i]) for i in forms.spellings.places(form))

    def why_missing(self, word: Word) -> UnknownWordError | None:
        if self.all_words is None:
            return None
        words = self.all_words()
        rare = [
            row for row in words.spellings.places(word) if word.pos is None or words.word(row).pos in (word.pos, None)
        ]
        if not rare:
            return None
        row = max(rare, key=lambda row: words.tokens[row])
        return UnknownWordError(
            f"{words.word(row).label} is too rare: its count is {words.tokens[row]}, "
            f"and the threshold is {self.threshold}.",
            f"Give {parameter('min_count', words.tokens[row])} to include it.",
        )

    def entries(self, spelling: str, pos: str | None = None) -> list[int]:
        """The rows of the words spelt exactly so."""
        return [entry.row for entry in self.exactly(spelling, pos)]

    def find(self, *typed: str, pos: str | None = None, quiet: bool = False) -> list[int]:
        """The row for each typed word."""
        return [entry.row for entry in self.choose(*typed, pos=pos, quiet=quiet)]
