"""Finding the word that a user typed, among the words of a corpus or of a space."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple
lazy import difflib

from dvindex.core.errors import UnknownWordError, UsageError, check_choice, notes
from dvindex.core.text import UNIVERSAL_TAGS, Word, loosen, normalise, part_of_speech

_NAME_ADVANTAGE = 20  # a common word wins unless the name is so much more frequent that it is the name, mistagged
_STRAY_TOKENS = 10
_AS_FORM = "as a form of"


class Entry(NamedTuple):
    word: Word
    tokens: int
    row: int = -1  # in a space
    usable: bool = True

    @property
    def weight(self) -> float:
        return self.tokens / (_NAME_ADVANTAGE if self.word.pos == "PROPN" else 1)


class Lookup(ABC):
    keep_case: bool
    unusable = "does not occur"  # what to say of an entry that is not usable

    @abstractmethod
    def spelt(self, spelling: str) -> list[Entry]:
        """The words spelt exactly so."""

    @abstractmethod
    def marked_spellings(self) -> Iterable[str]:
        """At least those that `loosen` changes."""

    @abstractmethod
    def commonest(self, n: int) -> list[Entry]: ...

    @abstractmethod
    def lemmas_of(self, form: str) -> Iterable[Word]: ...

    def why_missing(self, word: Word) -> UnknownWordError | None:
        """The reason, if the word exists but has been left out."""
        return None

    def exactly(self, spelling: str, pos: str | None = None) -> list[Entry]:
        """Where words have no parts of speech, any fits."""
        return [entry for entry in self.spelt(spelling) if pos is None or entry.word.pos in (pos, None)]

    @cached_property
    def _by_loose_spelling(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for spelling in self.marked_spellings():
            found.setdefault(loosen(spelling), []).append(spelling)
        return found

    def _as_form(self, word: Word) -> list[Entry]:
        lemmas = (lemma for lemma in self.lemmas_of(normalise(word)) if word.pos in (None, lemma.pos))
        return [entry for lemma in lemmas for entry in self.exactly(normalise(lemma, self.keep_case), lemma.pos)]

    def _guesses(self, word: Word, whole: str) -> Iterator[tuple[list[Entry], str | None]]:
        """Ever looser readings of a typed word, each with what to tell the user."""
        spelling = normalise(word, self.keep_case)
        yield self.exactly(spelling, word.pos), None
        if "I" in word:  # Turkish lowers it to ı
            yield self.exactly(normalise(word.replace("I", "ı"), self.keep_case), word.pos), None
        if whole != word:  # as in tcp/x, where x is no tag after all
            yield self.exactly(normalise(whole, self.keep_case)), None
        yield self._as_form(word), _AS_FORM
        if loose := loosen(spelling):
            alike = [spelling.replace("_", " "), loose, *self._by_loose_spelling.get(loose, [])]
            yield [entry for other in alike for entry in self.exactly(other, word.pos)], "ignoring marks and case, as"

    def _candidates(self, typed: str, pos: str | None) -> tuple[list[Entry], str | None]:
        if not isinstance(typed, str):
            raise UsageError(f"Give one word as a string, such as 'bank' or 'bank/NOUN', not {typed!r}.")
        word = Word.parse(typed)
        word = Word(word, word.pos or checked_pos(pos))
        unusable: list[Entry] = []
        for entries, how in self._guesses(word, typed.strip()):
            if usable := _ranked(entries):
                lemmas = [] if how or word.pos else self._likelier_lemmas(word, usable[0])
                return ([*lemmas, *usable], _AS_FORM) if lemmas else (usable, how)
            unusable = unusable or entries
            # A word that is there must not be taken for another that only looks like it.
            if how == _AS_FORM and unusable:
                raise UnknownWordError(f"{', '.join(entry.word.label for entry in unusable)} {self.unusable}.")
            if how == _AS_FORM and (reason := self.why_missing(Word(normalise(word, self.keep_case), word.pos))):
                raise reason
        raise _NoSuchWordError(word, self)

    def _likelier_lemmas(self, word: Word, found: Entry) -> list[Entry]:
        """Parsers leave some forms unlemmatised, most often as names: *trees* should still mean *tree*."""

        def wins(lemma: Entry) -> bool:
            lacks_marks = found.tokens < _STRAY_TOKENS and loosen(lemma.word) == loosen(word)
            return lemma.tokens >= found.tokens * (20 if found.word.pos == "PROPN" or lacks_marks else 500)

        return list(filter(wins, _ranked(self._as_form(word)))) if found.word.pos else []

    def ranked(self, typed: str) -> list[Entry]:
        """All that a typed word may stand for, the likeliest first."""
        return self._candidates(typed, None)[0]

    def has(self, typed: str, pos: str | None = None) -> bool:
        try:
            return bool(self._candidates(typed, pos))
        except UnknownWordError:
            return False

    def choose(self, *typed: str, pos: str | None = None, quiet: bool = False) -> list[Entry]:
        """One word for each typed one. Two are taken in a part of speech that they share, if there is one."""
        found = [self._candidates(text, pos) for text in typed]
        chosen = [entries[0] for entries, _ in found]
        if len(found) == 2:
            pairs = [[a, b] for a in found[0][0] for b in found[1][0] if a.word.pos == b.word.pos]
            chosen = max(pairs, key=lambda pair: pair[0].weight * pair[1].weight, default=chosen)
        for text, entry, (entries, how) in zip(typed, chosen, found, strict=True):
            if how and not quiet:
                notes.info(f"Taking {text!r} {how} {entry.word.label}.")
            if len(entries) > 1 and not quiet:
                others = ", ".join(f"{other.word.label} ({other.tokens:,})" for other in entries if other is not entry)
                notes.info(f"Using {entry.word.label} ({entry.tokens:,} tokens). Also: {others}.")
        return chosen

    def suggestions(self, word: Word) -> list[str]:
        if others := self.spelt(normalise(word, self.keep_case)):
            return [entry.word.label for entry in others]
        frequent = {str(entry.word) for entry in self.commonest(40_000)}
        return difflib.get_close_matches(normalise(word)[:100], frequent, n=5, cutoff=0.65)


def _ranked(entries: list[Entry]) -> list[Entry]:
    usable = {entry.word.label: entry for entry in entries if entry.usable}
    return sorted(usable.values(), key=lambda entry: (-entry.weight, entry.word, entry.word.pos or ""))


class _NoSuchWordError(UnknownWordError):
    """Suggestions take time, and a list of pairs never asks for them."""

    def __init__(self, word: Word, lookup: Lookup) -> None:
        empty = "" if lookup.commonest(1) else ": there are no words to look in"
        super().__init__(f"Unknown word {word.label!r}{empty}.", "See `dvindex info`." if empty else "")
        self.word, self.lookup = word, lookup

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return UnknownWordError, (self.message,)  # a copy, perhaps in another process, has no words to look in

    @cached_property
    def spellings(self) -> Sequence[str]:
        return self.lookup.suggestions(self.word)


def checked_pos(pos: str | None) -> str | None:
    if pos is None:
        return None
    check_choice("part of speech", part_of_speech(pos) or pos, UNIVERSAL_TAGS)
    return part_of_speech(pos)
