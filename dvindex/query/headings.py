"""Plain names for the canonical relations."""

from dvindex.core.errors import DvindexError, some
from dvindex.core.text import CASES, Word
from dvindex.query.corpus import Corpus
from dvindex.store.collocations import Heading, Node, Ranking, sketch_labels, sketch_lines

# What a word's dependents are called, and what its heads are called.
_HEADINGS = {
    "obj": ("objects", "object of"),
    "nsubj": ("subjects", "subject of"),
    "amod": ("modified by", "modifies"),
    "advmod": ("modified by", "modifies"),
    "compound": ("modified by noun", "modifies noun"),
    "conj": ("and/or", "and/or"),
    "iobj": ("indirect objects", "indirect object of"),
    "poss": ("possessors", "possessor of"),
    "xcomp": ("complements", "complement of"),
    "obl": ("obliques", "oblique of"),
    "nmod": ("noun attributes", "attribute of"),
    "appos": ("in apposition", "in apposition"),
    "ccomp": ("complement clauses", "complement clause of"),
    "relcl": ("relative clauses", "relative clause of"),
    "acl": ("attributive clauses", "attributive clause of"),
    "advcl": ("adverbial clauses", "adverbial clause of"),
    "nummod": ("numbers", "number of"),
    "det": ("determiners", "determiner of"),
    "case": ("prepositions", "preposition of"),
    "aux": ("auxiliaries", "auxiliary of"),
    "cop": ("copulas", "copula of"),
    "mark": ("subordinators", "subordinator of"),
    "cc": ("conjunctions", "conjunction of"),
    "expl": ("expletives", "expletive of"),
    "fixed": ("fixed expressions", "fixed expressions"),
    "dep": ("other dependents", "other heads"),
}
_NAMES = list(dict.fromkeys(heading for pair in _HEADINGS.values() for heading in pair))
_GRAMMATICAL = {"other heads"} | {
    _HEADINGS[label][0] for label in ("nummod", "det", "case", "aux", "cop", "mark", "cc", "expl", "fixed", "dep")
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


def heading_of(relation: str, by_case: bool, upwards: bool) -> str:
    """`with ...` lists what follows the preposition, and `... with` what goes before it."""
    preposition = relation.partition(":")[2].replace("_", " ")
    if by_case:
        return CASES[preposition.title()] + " of" * upwards
    if preposition:
        return f"... {preposition}" if upwards else f"{preposition} ..."
    return _HEADINGS.get(relation, _HEADINGS["dep"])[upwards]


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


def headings_for(corpus: Corpus, word: Word, relation: str | None) -> list[Heading]:
    """The heading of every label. `relation` picks a heading, or a canonical label with or without its < or >."""
    headings = [
        Heading(label, by_case, upwards, names[upwards], names[0] == names[1], True)
        for label, by_case in sketch_labels(corpus.vocabulary.connection)
        for names in [(heading_of(label, by_case, False), heading_of(label, by_case, True))]
        for upwards in (False, True)
    ]
    if not relation:
        return headings
    typed = relation.strip().lower().replace("…", "...")
    wanted = [heading.heading == typed for heading in headings]
    if not any(wanted):
        wanted = [typed in (heading.label, "><"[heading.upwards] + heading.label) for heading in headings]
    if not any(wanted):
        node = Node.of(corpus.vocabulary, word, corpus.scope)
        lines = sketch_lines([node], headings, Ranking("frequency", 1, 1, 1))
        own = [line.heading for line in sorted(lines, key=lambda line: -line.heading_frequency)]
        raise DvindexError(f"Unknown relation {relation!r}. This word has: {some(own)}.").offering(relation, own)
    return [heading._replace(wanted=is_wanted) for heading, is_wanted in zip(headings, wanted, strict=True)]
