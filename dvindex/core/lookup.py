"""Finding the word that a user typed, among the words of a corpus or of a space."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple
lazy import difflib

from dvindex.core.errors import UnknownWordError, UsageError, check_choice, notes
from dvindex.core.text import JOINER, UNIVERSAL_TAGS, Word, loosen, normalise, part_of_speech, typed_spellings

_NAME_ADVANTAGE = 20  # a common word wins unless the name is so much more frequent that it is the name, mistagged
_FORM_ADVANTAGE = 10  # a lemma gives way to another that is spelt like it so many times as often as it occurs
_PARTICLE_ADVANTAGE = 5  # the phrasal verb *take on* wins, unless it is as rare as misparses of *depend on* are
_LEAST_SHARE = 0.05  # of a word's commonest reading, for another to be taken for the sake of a second word
_AS_FORM = "as a form of"


@dataclass(frozen=True, eq=False)
class Entry:
    word: Word
    tokens: int
    row: int = -1  # in a space
    usable: bool = True

    def __eq__(self, other: object) -> bool:
        """A `Word` alone would equal its spelling, whatever its part of speech."""
        return isinstance(other, Entry) and self.word.label == other.word.label

    def __hash__(self) -> int:
        return hash(self.word.label)

    @property
    def weight(self) -> float:
        if JOINER in self.word:
            return self.tokens / _PARTICLE_ADVANTAGE + 1  # one token with a particle proves nothing
        return self.tokens / (_NAME_ADVANTAGE if self.word.pos == "PROPN" else 1)


class Readings(NamedTuple):
    candidates: list[Entry]  # the likeliest first
    how: str | None  # what to tell the user, if that is not spelt as it was typed
    others: Sequence[Entry] = ()  # to be named, but never chosen

    def besides(self, chosen: Entry) -> list[Entry]:
        return [entry for entry in dict.fromkeys([*self.candidates, *self.others]) if entry != chosen]


class Lookup(ABC):
    keep_case: bool
    unusable = "does not occur"  # what to say of an entry that is not usable

    @abstractmethod
    def spelt(self, spelling: str) -> list[Entry]:
        """The words spelt exactly so."""

    @abstractmethod
    def marked_like(self, spelling: str) -> Iterable[str]:
        """At least the spellings with marks or capitals that `loosen` makes equal to this one."""

    @abstractmethod
    def commonest(self, n: int) -> list[Entry]: ...

    @abstractmethod
    def lemmas_of(self, form: str) -> Iterable[tuple[Word, float]]:
        """Other lemmas that are spelt so, each with the share of its tokens that are."""

    def with_preposition(self, verb: str, preposition: str) -> list[Entry]:
        """What stands for a verb that governs a preposition. A space has only the verb."""
        is_preposition = self.exactly(preposition.rpartition(" ")[2], "ADP")
        return self.exactly(verb, "VERB") if is_preposition and not self.exactly(f"{verb} {preposition}") else []

    def why_missing(self, word: Word) -> UnknownWordError | None:
        """The reason, if the word exists but has been left out."""
        return None

    def exactly(self, spelling: str, pos: str | None = None) -> list[Entry]:
        """Where words have no parts of speech, any fits."""
        return [entry for entry in self.spelt(spelling) if pos is None or entry.word.pos in (pos, None)]

    def _as_form(self, word: Word) -> dict[Entry, float]:
        """The lemmas of a form, and how often each is spelt so."""
        return {
            entry: entry.tokens * share
            for lemma, share in self.lemmas_of(normalise(word))
            # A verb with a particle has the verb's forms, but *came* alone does not mean *come out*.
            if word.pos in (None, lemma.pos) and lemma.count(" ") <= word.count(" ")
            for entry in self.exactly(normalise(lemma, self.keep_case), lemma.pos)
        }

    def _as_phrase(self, word: Word) -> list[Entry]:
        """A verb with its particle or preposition, as in *carried out*, *ruft an* and *depend on*."""
        first, _, rest = normalise(word, self.keep_case).replace(JOINER, " ").partition(" ")
        if not rest or word.pos not in (None, "VERB"):
            return []
        lemmas = (normalise(lemma, self.keep_case) for lemma, _ in self.lemmas_of(first) if lemma.pos == "VERB")
        found = []
        for verb in dict.fromkeys([first, *(lemma.partition(" ")[0].removeprefix(rest) for lemma in lemmas)]):
            joined = [*self.exactly(f"{verb} {rest}", "VERB"), *self.exactly(rest + verb, "VERB")]
            # That reading includes the tokens with the particle. It is offered only if it adds more than a few strays.
            strays = sum(entry.tokens for entry in joined) / 0.9 if JOINER not in word else 0
            found += [*joined, *(entry for entry in self.with_preposition(verb, rest) if entry.tokens > strays)]
        return found

    def _alike(self, word: Word) -> list[Entry]:
        spelling = normalise(word, self.keep_case)
        loose = loosen(spelling)
        marked = (other for other in self.marked_like(spelling) if loosen(other) == loose)
        spellings = [spelling.replace("_", " "), loose, *marked] if loose else []
        return [entry for other in spellings for entry in self.exactly(other, word.pos)]

    def _guesses(self, word: Word, whole: str) -> Iterator[tuple[list[Entry], str | None]]:
        """Ever looser readings of a typed word, each with what to tell the user."""
        for spelling in typed_spellings(word, self.keep_case):
            yield self.exactly(spelling, word.pos), None
        if whole != word:  # as in tcp/x, where x is no tag after all
            yield self.exactly(normalise(whole, self.keep_case)), None
        yield [*self._as_form(word), *self._as_phrase(word)], _AS_FORM
        yield self._alike(word), "ignoring marks and case, as"

    def readings(self, typed: str, pos: str | None = None) -> Readings:
        if not isinstance(typed, str):
            raise UsageError(f"Give one word as a string, such as 'bank' or 'bank/NOUN', not {typed!r}.")
        parsed = Word.parse(typed)
        word = Word(re.sub(r"\s\s+", " ", parsed), parsed.pos or checked_pos(pos))
        unusable: list[Entry] = []
        for entries, how in self._guesses(word, typed.strip()):
            if usable := _ranked(entries):
                usable.sort(key=lambda entry: JOINER in word and JOINER not in entry.word)
                return Readings(usable, how) if how or parsed.pos else self._beside(word, usable)
            unusable = unusable or entries
            # A word that is there must not be taken for another that only looks like it.
            if how == _AS_FORM and unusable:
                raise UnknownWordError(f"{', '.join(entry.word.label for entry in unusable)} {self.unusable}.")
            if how == _AS_FORM and (reason := self.why_missing(Word(normalise(word, self.keep_case), word.pos))):
                raise reason
        raise _NoSuchWordError(word, self)

    def _beside(self, word: Word, lemmas: list[Entry]) -> Readings:
        """A bare word that is a lemma may be something else too: parsers leave some forms as they are, like *came*."""
        if lemmas[0].word.pos is None:
            return Readings(lemmas, None)
        spelt_so, phrases, own = self._as_form(word), self._as_phrase(word), lemmas[0].tokens
        likelier = _ranked(
            [entry for entry, times in spelt_so.items() if round(times) >= _FORM_ADVANTAGE * own]
            + [entry for entry in phrases if entry.weight > own]
        )
        others = [*spelt_so, *phrases, *([] if word.isascii() else self._alike(word))]
        return Readings([*likelier, *lemmas], _AS_FORM if likelier else None, _ranked(others))

    def has(self, typed: str, pos: str | None = None) -> bool:
        try:
            return bool(self.readings(typed, pos))
        except UnknownWordError:
            return False

    def choose(self, *typed: str, pos: str | None = None, quiet: bool = False) -> list[Entry]:
        """One word for each typed one. Two are taken in a part of speech that they share, if there is one."""
        found = [self.readings(text, pos) for text in typed]
        candidates = [readings.candidates for readings in found]
        chosen = matching_pair(*candidates) if len(found) == 2 else [entries[0] for entries in candidates]
        for text, entry, readings in () if quiet else zip(typed, chosen, found, strict=True):
            if readings.how and entry.word != normalise(Word.parse(text), self.keep_case):
                notes.info(f"Taking {text!r} {readings.how} {entry.word.label}.")
            if others := ", ".join(f"{other.word.label} ({other.tokens:,})" for other in readings.besides(entry)):
                notes.info(f"Using {entry.word.label} ({entry.tokens:,} tokens). Also: {others}.")
        return chosen

    def suggestions(self, word: Word) -> list[str]:
        if others := self.spelt(normalise(word, self.keep_case)):
            return [entry.word.label for entry in others]
        frequent = {str(entry.word) for entry in self.commonest(40_000)}
        return difflib.get_close_matches(normalise(word)[:100], frequent, n=5, cutoff=0.65)


def matching_pair(first: Sequence[Entry], second: Sequence[Entry]) -> list[Entry]:
    """The likeliest reading of each word, or two that share a part of speech if neither is a stray."""
    likeliest = [first[0], second[0]]
    if first[0].word.pos == second[0].word.pos:
        return likeliest
    common = ([entry for entry in own if entry.weight >= _LEAST_SHARE * own[0].weight] for own in (first, second))
    pairs = [[a, b] for a, b in product(*common) if a.word.pos == b.word.pos]
    return max(pairs, key=lambda pair: pair[0].weight * pair[1].weight, default=likeliest)


def _ranked(entries: list[Entry]) -> list[Entry]:
    usable = {entry for entry in entries if entry.usable}
    return sorted(usable, key=lambda entry: (-entry.weight, entry.word, entry.word.pos or ""))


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


def noise_floor(tokens: int) -> int:
    """The least frequency for a summary. At the top of a common word's lists, a pair seen once is noise."""
    return 1 + (tokens >= 300) + (tokens >= 3_000)


def checked_pos(pos: str | None) -> str | None:
    if pos is None:
        return None
    check_choice("part of speech", part_of_speech(pos) or pos, UNIVERSAL_TAGS)
    return part_of_speech(pos)
