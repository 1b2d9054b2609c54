"""Plain names for the canonical relations."""

from dvindex.core.errors import DvindexError, some
from dvindex.core.text import CASES, Word
from dvindex.query.corpus import Corpus
from dvindex.store.collocations import Heading, Ranking, sketch_labels, sketch_lines

# What a word's dependents are called, and what its heads are called, in the order in which a sketch shows them.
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
    "preposition": ("", ""),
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
_PLACE = {heading: i for i, pair in reversed(list(enumerate(_HEADINGS.values()))) for heading in pair}


def heading_of(relation: str, by_case: bool, upwards: bool) -> str:
    """`with ...` lists what follows the preposition, and `... with` what goes before it."""
    preposition = relation.partition(":")[2].replace("_", " ")
    if by_case:
        return CASES[preposition.title()] + " of" * upwards
    if preposition:
        return f"... {preposition}" if upwards else f"{preposition} ..."
    return _HEADINGS.get(relation, _HEADINGS["dep"])[upwards]


def place_of(heading: str) -> int:
    """The main relations come first, then the prepositions, then the rest. Within each, the fullest leads."""
    place = _PLACE.get(heading, _PLACE[""])
    return place if place >= _PLACE[""] else 0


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
        lines = sketch_lines(corpus.vocabulary, [word], headings, corpus.scope, Ranking("frequency", 1, 1, 1))
        own = [line.heading for line in sorted(lines, key=lambda line: -line.heading_frequency)]
        raise DvindexError(f"Unknown relation {relation!r}. This word has: {some(own)}.")
    return [heading._replace(wanted=is_wanted) for heading, is_wanted in zip(headings, wanted, strict=True)]
