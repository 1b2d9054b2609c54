"""A word's grammar, set against that of the other words of its class."""

import re
from collections.abc import Sequence
from typing import TypedDict

from dvindex.core.errors import DvindexError
from dvindex.core.lookup import noise_floor
from dvindex.core.text import CASES
from dvindex.query.headings import is_phrase
from dvindex.store.collocations import Node
from dvindex.store.hits import HitsWithin
from dvindex.store.traits import EdgeTrait, Inflection, class_counts, class_size, own_counts, own_labels, trait_hits


class GrammarRow(TypedDict):
    feature: str
    frequency: int
    share: float
    class_share: float | None


_BARE = "without an article"  # or any other determiner; what is counted is the tokens that have one
_CASES = [Inflection(f"in the {name}", rf"(^|\|)Case={value}($|\|)") for value, name in CASES.items()]
_NOMINAL = [Inflection("plural", r"(^|\|)Number=Plur", "NNS|NNPS"), *_CASES]
_DEGREES = [
    Inflection("comparative form", "Degree=Cmp", "JJR|RBR"),
    Inflection("superlative form", "Degree=Sup", "JJS|RBS"),
]
_INFLECTIONS = {
    "NOUN": _NOMINAL,
    "PROPN": _NOMINAL,
    "VERB": [
        Inflection("in the past tense", "Tense=(Past|Imp).*VerbForm=Fin", "VBD"),
        Inflection("as a present participle or gerund", "Tense=Pres.*VerbForm=Part|VerbForm=Ger", "VBG"),
        Inflection("imperative", "Mood=Imp"),
    ],
    "ADJ": _DEGREES,
    "ADV": _DEGREES,
}
# Each name with its labels. One with < is that of the word's own edge to its head.
_CLAUSES = {"with a complement clause": "ccomp", "with an open complement": "xcomp"}
_OF_NOUNS = {
    _BARE: "det poss",
    "with a possessor": "poss",
    "with a clause": "acl ccomp",
    "modifying a noun": "<compound",
}
_EDGES = {
    "NOUN": _OF_NOUNS,
    "PROPN": _OF_NOUNS,
    "VERB": {"passive": "obj iobj nsubj", "with an object": "obj", "with an indirect object": "iobj"} | _CLAUSES,
    "ADJ": {"attributive": "<amod", "predicative": "cop nsubj", "as a complement": "<xcomp"} | _CLAUSES,
}
_ALWAYS = ("plural", _BARE, "passive", "with an object", "attributive", "predicative", *(own.name for own in _DEGREES))
_LEAST_SHARE, _LARGE_SHARE, _NOTABLE = 0.01, 0.15, 1.5
_MOST_CANDIDATES = 24


def _edge_traits(tag: str, labels: Sequence[tuple[str, bool, str]]) -> list[EdgeTrait]:
    traits = [
        EdgeTrait(name, label.lstrip("<"), False, label.startswith("<"), name == "passive")
        for name, own in _EDGES.get(tag, {}).items()
        for label in own.split()
    ]
    for label, by_case, heading in labels:
        if is_phrase(heading):
            words = heading.removesuffix(" ...")
            # Both labels, since the word may lack one that others of its class have.
            for kind in ("obl", "nmod"):
                either = f"{kind}:{label.partition(':')[2]}"
                traits.append(
                    EdgeTrait(f"with the {words}" if by_case else f"with “{words} …”", either, by_case, False)
                )
                if tag in ("NOUN", "PROPN") and not by_case:
                    traits.append(EdgeTrait(f"after “{words}”", either, False, True))
    return list(dict.fromkeys(traits))


def word_grammar(node: Node, in_memory: Node, tag: str, tokens: int) -> list[GrammarRow]:
    """What a dictionary notes for any word of the class, and then whatever is common or marked for this one."""
    traits, inflections = _edge_traits(tag, own_labels(in_memory)), _INFLECTIONS.get(tag, [])
    own = own_counts(in_memory, traits, inflections)
    least = max(_LEAST_SHARE * tokens, noise_floor(tokens), 2 if tokens >= 5 else 1)
    common = [name for name in sorted(own, key=lambda name: (-own[name], name)) if own[name] >= least]
    known = {trait[0] for trait in (*traits, *inflections)}
    names = list(dict.fromkeys([*(name for name in _ALWAYS if name in known), *common[:_MOST_CANDIDATES]]))
    size = class_size(node, tag)
    if _BARE in names and class_size(node, "DET") < 0.2 * class_size(node, "NOUN"):  # the language has no articles
        names.remove(_BARE)
    in_class = class_counts(
        node,
        tag,
        [trait for trait in traits if trait.name in names],
        [inflection for inflection in inflections if inflection.name in names],
    )
    rows = []
    for name in names:
        frequency = own.get(name, 0)
        of_class = min(max(in_class.get(name, 0), frequency), size - tokens + frequency)  # it may be an estimate
        if name == _BARE:
            frequency, of_class = tokens - frequency, size - of_class
        elif not of_class:  # the files do not mark it
            continue
        share, class_share = frequency / tokens, (of_class - frequency) / (size - tokens) if size > tokens else None
        if name in _ALWAYS or share >= _LARGE_SHARE or share >= _NOTABLE * (class_share or 0):
            rows.append(GrammarRow(feature=name, frequency=frequency, share=share, class_share=class_share))
    return rows


def feature_hits(node: Node, tag: str, feature: str) -> HitsWithin:
    """The tokens that a row of `word_grammar` counts."""
    traits, inflections = _edge_traits(tag, own_labels(node)), _INFLECTIONS.get(tag, [])
    names = {_plainly(name): name for name in [trait.name for trait in traits] + [own.name for own in inflections]}
    if (name := names.get(_plainly(feature))) is None:
        raise DvindexError(f"A {tag} has no feature {feature!r}. `dvindex entry` lists a word's own, under Grammar.")
    own = [trait for trait in traits if trait.name == name]
    inflection = next((inflection for inflection in inflections if inflection.name == name), None)
    return trait_hits(node, inflection or own, lacking=name == _BARE)


def _plainly(name: str) -> str:
    """Without the quotation marks and dots, which are hard to type."""
    return " ".join(re.sub(r"[“”\"….]", "", name).lower().split())
