"""Finding the word that a user typed."""

import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
lazy import difflib

import numpy as np
lazy import pyarrow as pa

from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError, UnknownWordError, check_choice, notes
from dvindex.core.text import TAGS, UNIVERSAL_TAGS, Word, loosen, normalise, part_of_speech

_LOOSENED_BYTES = np.array([byte > 127 or chr(byte) in "#|" or chr(byte).isupper() for byte in range(256)])
_NAME_ADVANTAGE = 20  # a common word wins unless the name is so much more frequent that it is the name, mistagged
_STRAY_TOKENS = 10
_AS_FORM = "as a form of"


class Strings:
    """Strings as one run of bytes, which a cache can map without reading it, and without Arrow."""

    def __init__(self, arrays: dict[str, Array], name: str) -> None:
        self._bytes, self._bounds = arrays[f"{name}_bytes"].data, arrays[f"{name}_bounds"].data

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, index: int) -> str:
        return str(self._bytes[self._bounds[index] : self._bounds[index + 1]], "utf-8")

    def to_arrow(self) -> pa.Array:
        return pa.Array.from_buffers(
            pa.string(), len(self), [None, pa.py_buffer(self._bounds), pa.py_buffer(self._bytes)]
        )


@dataclass
class Lexicon:
    """Words in order of spelling and tag, so that a word's number also breaks ties."""

    arrays: dict[str, Array]  # word_bytes, word_bounds, word_tag, word_tokens
    usable: Array | None = None  # which words have anything to show
    keep_case: bool = False
    # For a word that is missed: the lemmas of a form, and why a word is missing.
    lemmas_of: Callable[[str], Iterable[Word]] = lambda _: ()
    why_missing: Callable[[Word], UnknownWordError | None] = lambda _: None
    unusable: str = "has no contexts in this space: none of its paths is counted here"

    def __post_init__(self) -> None:
        self.spellings = Strings(self.arrays, "word")
        self.tags, self.tokens = self.arrays["word_tag"], self.arrays["word_tokens"]
        self._most_tokens = self.tokens.max(initial=0)
        self._marked: dict[str, list[str]] | None = None

    def __len__(self) -> int:
        return len(self.tags)

    def word(self, number: int) -> Word:
        return Word(self.spellings[number], TAGS[self.tags[number]])

    def entries(self, spelling: str, pos: str | None = None) -> list[int]:
        """The words spelt exactly so. In a space without parts of speech, any tag fits."""
        first = last = bisect.bisect_left(self.spellings, spelling)
        while last < len(self) and self.spellings[last] == spelling:
            last += 1
        return [each for each in range(first, last) if pos is None or TAGS[self.tags[each]] in (pos, "")]

    def starting_with(self, prefix: str, n: int) -> list[int]:
        prefix = normalise(prefix, self.keep_case)
        first, last = (bisect.bisect_left(self.spellings, each) for each in (prefix, prefix + "\U0010ffff"))
        return [first + int(i) for i in np.argsort(-self.tokens[first:last], kind="stable")[:n]]

    def _loosely(self, spelling: str) -> list[str]:
        if self._marked is None:
            odd = np.flatnonzero(_LOOSENED_BYTES[self.arrays["word_bytes"]])
            self._marked = {}
            for number in np.unique(np.searchsorted(self.arrays["word_bounds"], odd, "right") - 1).tolist():
                self._marked.setdefault(loosen(self.spellings[number]), []).append(self.spellings[number])
        loose = loosen(spelling)
        return list(dict.fromkeys([loose, *self._marked.get(loose, [])]))

    def _as_form(self, word: Word) -> list[int]:
        lemmas = (each for each in self.lemmas_of(word) if word.pos in (None, each.pos))
        return [number for each in lemmas for number in self.entries(normalise(each, self.keep_case), each.pos)]

    def _guesses(self, word: Word, whole: str) -> Iterator[tuple[list[int], str | None]]:
        """Ever looser readings of a typed word, each with what to tell the user."""
        spelling = normalise(word, self.keep_case)
        yield self.entries(spelling, word.pos), None
        if "I" in word:  # Turkish lowers it to ı
            yield self.entries(normalise(word.replace("I", "ı"), self.keep_case), word.pos), None
        if whole != word:  # as in tcp/x, where x is no tag after all
            yield self.entries(normalise(whole, self.keep_case)), None
        yield self._as_form(word), _AS_FORM
        spellings = [spelling.replace("_", " "), *self._loosely(spelling)] if loosen(spelling) else []
        yield (
            [number for each in spellings for number in self.entries(each, word.pos)],
            "ignoring marks and case, as",
        )

    def _usable(self, numbers: list[int]) -> list[int]:
        usable = (each for each in dict.fromkeys(numbers) if self.usable is None or self.usable[each])
        return sorted(usable, key=self._precedence)

    def _candidates(self, typed: str, pos: str | None) -> tuple[list[int], str | None]:
        if not isinstance(typed, str):
            raise DvindexError(f"Give one word as a string, such as 'bank' or 'bank/NOUN', not {typed!r}.")
        word = Word.parse(typed)
        word = Word(word, word.pos or checked_pos(pos))
        unusable: list[int] = []
        for numbers, how in self._guesses(word, typed.strip()):
            if usable := self._usable(numbers):
                lemmas = [] if how or word.pos else self._likelier_lemmas(word, usable[0])
                return ([*lemmas, *usable], _AS_FORM) if lemmas else (usable, how)
            unusable = unusable or numbers
            # A word that is there must not be taken for another that only looks like it.
            if how == _AS_FORM and (reason := self._reason(word, unusable)):
                raise reason
        raise _NoSuchWordError(word, self)

    def _likelier_lemmas(self, word: Word, found: int) -> list[int]:
        """Parsers leave some forms unlemmatised, most often as names: *trees* should still mean *tree*."""
        tag = TAGS[self.tags[found]]
        tokens = int(self.tokens[found])
        if not tag or (tokens >= _STRAY_TOKENS and tokens * _advantage(tag == "PROPN") > self._most_tokens):
            return []

        def wins(lemma: int) -> bool:
            unmarked = tokens < _STRAY_TOKENS and loosen(self.spellings[lemma]) == loosen(word)
            return bool(self.tokens[lemma] >= tokens * _advantage(tag == "PROPN" or unmarked))

        return list(filter(wins, self._usable(self._as_form(word))))

    def _reason(self, word: Word, unusable: list[int]) -> UnknownWordError | None:
        if unusable:
            labels = ", ".join(self.word(each).label for each in unusable)
            return UnknownWordError(f"{labels} {self.unusable}.")
        return self.why_missing(Word(normalise(word, self.keep_case), word.pos))

    def _precedence(self, number: int) -> tuple[float, int]:
        return -self.tokens[number] / (_NAME_ADVANTAGE if TAGS[self.tags[number]] == "PROPN" else 1), number

    def ranked(self, typed: str) -> list[Word]:
        """All that a typed word may stand for, the likeliest first."""
        return [self.word(number) for number in self._candidates(typed, None)[0]]

    def has(self, typed: str, pos: str | None = None) -> bool:
        try:
            return bool(self._candidates(typed, pos))
        except UnknownWordError:
            return False

    def find(self, *typed: str, pos: str | None = None, quiet: bool = False) -> list[int]:
        """One word for each typed one. Two are taken in a part of speech that they share, if there is one."""
        found = [self._candidates(each, pos) for each in typed]
        chosen = [numbers[0] for numbers, _ in found]
        if len(found) == 2:
            pairs = [(a, b) for a in found[0][0] for b in found[1][0] if self.tags[a] == self.tags[b]]
            chosen = list(
                min(
                    pairs,
                    key=lambda pair: -self._precedence(pair[0])[0] * self._precedence(pair[1])[0],
                    default=chosen,
                )
            )
        for text, number, (numbers, how) in zip(typed, chosen, found, strict=True):
            if how and not quiet:
                notes.info(f"Taking {text!r} {how} {self.word(number).label}.")
            if len(numbers) > 1 and not quiet:
                others = ", ".join(
                    f"{self.word(each).label} ({self.tokens[each]:,})" for each in numbers if each != number
                )
                notes.info(f"Using {self.word(number).label} ({self.tokens[number]:,} tokens). Also: {others}.")
        return chosen

    def nearest_spellings(self, word: str) -> Sequence[str]:
        frequent = np.argsort(-self.tokens, kind="stable")[:40_000].tolist()
        return difflib.get_close_matches(
            normalise(word)[:100], {self.spellings[each] for each in frequent}, n=5, cutoff=0.65
        )


def _advantage(is_suspect: bool) -> int:
    """How much commoner a lemma must be than the typed word. A name, or a lemma that lacks its marks, is suspect."""
    return 20 if is_suspect else 500


class _NoSuchWordError(UnknownWordError):
    """Suggestions take time, and a list of pairs never asks for them."""

    def __init__(self, word: Word, lexicon: Lexicon) -> None:
        empty = "" if len(lexicon) else ": there are no words to look in"
        super().__init__(f"Unknown word {word.label!r}{empty}.", "See `dvindex info`." if empty else "")
        self.word, self.lexicon = word, lexicon

    def __reduce__(self) -> tuple[type, tuple]:
        return UnknownWordError, (str(self),)  # a copy, perhaps in another process, has no lexicon

    @cached_property
    def spellings(self) -> Sequence[str]:
        word, lexicon = self.word, self.lexicon
        others = [lexicon.word(each).label for each in lexicon.entries(normalise(word, lexicon.keep_case))]
        return others or lexicon.nearest_spellings(word)


def checked_pos(pos: str | None) -> str | None:
    if pos is None:
        return None
    check_choice("part of speech", part_of_speech(pos) or pos, UNIVERSAL_TAGS)
    return part_of_speech(pos)
