"""What Link Grammar's English links and subscripts say about heads and parts of speech.

The tables name a link by its type, or by its type and the first letter of its subtype, which comes first.
"""

import re
from typing import NamedTuple

from dvindex.readers.english import evident_tag, lemma
from dvindex.readers.forest import NEVER


def _by_name[T](table: dict[T, str]) -> dict[str, T]:
    return {name: value for value, names in table.items() for name in names.split()}


_HEAD_ON_RIGHT = _by_name({
    True: """S SF SX RS A AA AN AL AM D DD DG DP DT E EA EC EE EI EN EZ G GN ID ND NF NI NN NR NS PH TY CO XJ
        Y YS YP Xd SJl VJl AJl MJl RJl QJl""",
})  # fmt: skip
_FRONTED_OBJECT = re.compile(r"B.[wm]")  # what did it eat?

# Where a word has several heads, the lowest rank wins. Other links have the rank 2.
_RANKS = _by_name({
    0: "I PP P S SI SF SFI SX SXI RS SJ VJ AJ MJ RJ QJ",
    1: "O J Mf OF",
    3: "M B",
    4: "Jd CV IV WV R",
    NEVER: "C CO PH W",  # they join a clause by its subject, or are about sound
})  # fmt: skip

# Tags from links, each for the head or the dependent, the surest first. The first few overrule a subscript.
_CLUES = (
    ("ADP", "head", "J JG JT IN ON FL"),
    ("ADP", "dependent", "K"),
    ("PART", "head", "YS YP"),
    ("PART", "dependent", "TO MVi"),
    ("VERB", "head", "S SI SF SFI SX SXI I PP"),
    ("SCONJ", "head", "C CV"),
    ("VERB", "dependent", "I PP Pv Pg Mv Mg"),
    ("ADJ", "dependent", "A Pa Ma L AJ DTi"),
    ("ADV", "dependent", "E EA EB EC EE EI EN EZ MVa N"),
    ("NUM", "dependent", "ND NN NI"),
    ("NUM", "head", "NN"),
    ("NOUN", "head", "D DT A AN ND NS"),
    ("DET", "dependent", "D DD DG DT AL NS"),
    ("PRON", "dependent", "RS SF SFI R"),
    ("NOUN", "dependent", "S SI O OT J AN SJ U G GN YS YP"),
    ("ADP", "head", "O U Mg"),
    ("ADP", "dependent", "ID OF"),
    ("ADV", "dependent", "MV M P CO"),
)
_SURE_CLUES = 4
NO_CLUE = len(_CLUES)
_SUBSCRIPTS = _by_name({
    "NOUN": "n s u t i", "VERB": "v w q g", "ADJ": "a ord", "ADV": "e ee", "PROPN": "m f b l o",
    "INTJ": "ij",
})  # fmt: skip
_NUMBER_WORDS = re.compile(
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]+teen|hundred|thousand|[mb]illion"
    "|(twen|thir|for|fif|six|seven|eigh|nine)ty(-[a-z]+)?"
)
_SPELLINGS = (
    re.compile(r"(.+)\[[!?~&][^\[\]]*\](?:\.(.+))?"),  # guessed
    re.compile(r"\[(.+)\]()"),  # skipped
    re.compile(r"(.+?)\.([a-z][a-z0-9-]*|#.+)"),
)


class LinkType(NamedTuple):
    relation: str
    head_on_right: bool
    rank: int
    head_clue: int
    dependent_clue: int


def link_type(label: str) -> LinkType:
    """The relation has a colon before the subtype, since labels are matched in any case and Mv is not MV."""
    kind = "ID" if label.startswith(("_", "ID")) else re.split("(?<=.)[^A-Z]", label)[0]
    subtype = "" if kind == "ID" else label[len(kind) :]
    names = (kind + subtype[:1], kind)
    clues = (
        next(
            (i for i, (_, role, given) in enumerate(_CLUES) if role == end and set(names) & set(given.split())),
            NO_CLUE,
        )
        for end in ("head", "dependent")
    )
    return LinkType(
        f"{kind}:{subtype}" if subtype else kind,
        any(name in _HEAD_ON_RIGHT for name in names) or bool(_FRONTED_OBJECT.match(label)),
        next((_RANKS[name] for name in names if name in _RANKS), 2),
        *clues,
    )


def split_word(printed: str) -> tuple[str, str]:
    """The form and subscript of such as `geese.p`, `flurbs[!].n` and `[the]`."""
    found = next(filter(None, (pattern.fullmatch(printed) for pattern in _SPELLINGS)), None)
    return (found[1], found[2] or "") if found else (printed, "")


def lemma_and_tag(form: str, subscript: str, clue: int, initial: bool) -> tuple[str, str]:
    by_links = _CLUES[clue][0] if clue < NO_CLUE else "X"
    if clue < _SURE_CLUES and (by_links == "PART" or not evident_tag(form)):
        return form, by_links
    tag = evident_tag(form) or _SUBSCRIPTS.get(subscript.partition("-")[0]) or by_links
    if not subscript and _NUMBER_WORDS.fullmatch(form):
        tag = "NUM"
    elif tag in ("NOUN", "X") and form[:1].isupper():
        # The parser takes a plural that opens a sentence for a name.
        singular = lemma(form, "NOUN", False)
        tag = "NOUN" if initial and singular.islower() and singular != form.lower() else "PROPN"
    inflected = (tag, subscript) in (("NOUN", "p"), ("ADJ", "a-c"), ("ADJ", "a-s"))
    return lemma(form, tag, inflected), tag
