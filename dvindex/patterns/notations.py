"""Reading a search pattern, in whichever of the three notations it begins."""

import re

from dvindex.core.errors import PatternSyntaxError, UsageError
from dvindex.patterns.description import ANYTHING, MOST_CHARACTERS, Mistake, Pattern
from dvindex.patterns.phrases import Tokens, read_phrase
from dvindex.patterns.runs import Run, sequence_of
lazy from dvindex.patterns.sequences import read_sequence
lazy from dvindex.patterns.trees import read_tree

_TREE = re.compile(r"(\s|%.*\n)*+(\w*\s*\{|pattern\s+\w+\s*[-\[])")
_SEQUENCE = re.compile(r'\s*(\w+\s*:\s*)?[\["(]')

EVERY_WORD = sequence_of("", [[Run(ANYTHING)]])


def read_pattern(text: str, tokens: Tokens = lambda _: {}) -> Pattern:
    if not isinstance(text, str):
        raise UsageError(f"Give the pattern as a string, not {text!r}.")
    try:
        if len(text) > MOST_CHARACTERS:
            raise Mistake(f"A pattern may have {MOST_CHARACTERS:,} characters at most.", MOST_CHARACTERS)
        if odd := re.search("[\ud800-\udfff]", text):
            raise Mistake("This is not a character.", odd.start())
        if _TREE.match(text):
            return read_tree(text)
        return read_sequence(text) if _SEQUENCE.match(text) else read_phrase(text, tokens)
    except Mistake as mistake:
        raise PatternSyntaxError(mistake.cause, text, mistake.place) from None
