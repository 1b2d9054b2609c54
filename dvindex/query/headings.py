"""Which of a sketch's headings matter most."""

from dvindex.store.headings import HEADINGS

_NAMES = list(dict.fromkeys(heading for pair in HEADINGS.values() for heading in pair))
_GRAMMATICAL = {"other heads"} | {
    HEADINGS[label][0] for label in ("nummod", "det", "case", "aux", "cop", "mark", "cc", "expl", "fixed", "dep")
}
_PHRASES = "..."  # the place of all prepositions and cases
# What a dictionary gives first for each part of speech.
_NOUN = ("modified by", "object of", "subject of", "modified by noun", "modifies noun", _PHRASES, "and/or")
_LEADING = {
    "NOUN": _NOUN,
    "PROPN": _NOUN,
    "PRON": _NOUN,
    "VERB": ("objects", "subjects", "modified by", _PHRASES, "indirect objects", "complements", "and/or"),
    "ADJ": ("modifies", "modified by", "subjects", "complement of", _PHRASES, "and/or"),
    "ADV": ("modifies", "modified by", _PHRASES, "and/or"),
}


def is_phrase(heading: str) -> bool:
    """Whether it is that of a preposition, or of a case that does the work of one."""
    return heading not in _NAMES


def is_leading(heading: str, pos: str | None) -> bool:
    return (_PHRASES if is_phrase(heading) else heading) in _LEADING.get(pos or "", ())


def is_grammatical(heading: str) -> bool:
    """Its articles and auxiliaries say little about a word."""
    return heading in _GRAMMATICAL


def weight_of(heading: str) -> int:
    """How much an edge tells about a word: most in a core relation, less with a preposition, and least in a clause."""
    return 4 if is_phrase(heading) else 8 if any(heading in leading for leading in _LEADING.values()) else 1


def place_of(heading: str, pos: str | None) -> int:
    """The leading relations in their order, then the others, then mere grammar. Ties are for the size to break."""
    leading = _LEADING.get(pos or "", ())
    if is_leading(heading, pos):
        return leading.index(_PHRASES if is_phrase(heading) else heading)
    return len(leading) + is_grammatical(heading)
