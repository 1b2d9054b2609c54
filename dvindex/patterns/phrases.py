"""Plain phrases, typed as in running text and not as a tokeniser left them."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, product

from dvindex.core.text import normalise
from dvindex.patterns.description import MULTIWORD, Equals, Mistake, Pattern, any_of
from dvindex.patterns.runs import Run, sequence_of

_NO_PHRASE = re.compile(r'\w\s*\[.*=|->|="')
_WORD = re.compile(r"\S*\w[^\s,;:!?]*|\S+")  # no word ends in a comma or the like
# Where tokenisers cut: before English endings, after other apostrophes as in l'homme, and round hyphens and stops.
_ENDING = r"(?:n['’]t|['’](?:s|re|ve|ll|d|m)?)(?![^\W_])"
_CUT = re.compile(rf"""((?<=\w){_ENDING}|[-‐–—/()"“”«»]|\.$)|(?<=\w['’])""")

type PartsOf = Callable[[str], int]  # how many words the corpus's multiword token of this spelling has, or 0


def read_phrase(text: str, parts_of: PartsOf) -> Pattern:
    if not text.strip():
        raise Mistake('Expected a phrase, a sequence such as [lemma="go"] or a tree such as pattern { X -> Y }.')
    if found := _NO_PHRASE.search(text):
        raise Mistake("This is no phrase. A tree begins with `pattern {`, and a sequence with `[`.", found.start())
    words = [(normalise(word[0]), word.start()) for word in _WORD.finditer(text)]
    choices = [_ways(word, place, parts_of(word)) for word, place in words]
    pattern = sequence_of(text, (list(chain(*ways)) for ways in product(*choices)))
    return replace(pattern, divisible=tuple(word for (word, _), ways in zip(words, choices, strict=True) if ways[1:]))


def _ways(word: str, place: int, parts: int) -> list[list[Run]]:
    """The word as one token, and as several if a corpus may have it so."""

    def token(spelling: str, *attributes: str) -> Run:
        return Run(any_of(*(Equals(attribute, spelling, place) for attribute in attributes)))

    ways = [[token(word, "form_lc", "lemma_lc")]]
    if len(pieces := list(filter(None, _CUT.split(word)))) > 1:
        attributes = ["form_lc"] if re.search("['’]", word) else ["form_lc", "lemma_lc"]  # don't is not didn't
        ways.append([token(piece, *attributes) for piece in pieces])
    if parts:
        ways.append([token(word, MULTIWORD)] * parts)
    return ways
