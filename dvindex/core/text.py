"""What counts as the same word, for counting and for lookup alike."""

import unicodedata

UNIVERSAL_TAGS = (
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM",
    "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X", "SPACE",
)  # fmt: skip
JOINER = " + "  # between a verb and a preposition that it governs, as in depend + on
CONTENT_TAGS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")
TAGS = ("", *UNIVERSAL_TAGS)  # as cached words number them
# The values of the feature Case that may do a preposition's work.
CASES = {
    "Abe": "abessive", "Abl": "ablative", "Acc": "accusative", "Add": "additive", "Ade": "adessive", "All": "allative",
    "Ben": "benefactive", "Cau": "causative", "Cmp": "comparative", "Cns": "considerative", "Com": "comitative",
    "Dat": "dative", "Del": "delative", "Dis": "distributive", "Ela": "elative", "Equ": "equative", "Ess": "essive",
    "Gen": "genitive", "Ill": "illative", "Ine": "inessive", "Ins": "instrumental", "Lat": "lative", "Loc": "locative",
    "Par": "partitive", "Per": "perlative", "Sbe": "subelative", "Sbl": "sublative", "Spl": "superlative",
    "Sub": "subessive", "Sup": "superessive", "Tem": "temporal", "Ter": "terminative", "Tra": "translative",
}  # fmt: skip
# The Penn Treebank's names for brackets.
BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}

_SHORT_TAGS = {
    "n": "NOUN", "v": "VERB", "vb": "VERB", "a": "ADJ", "j": "ADJ", "r": "ADV", "adjective": "ADJ", "adverb": "ADV",
}  # fmt: skip
_LOOSE = str.maketrans({"#": None, "|": None, "\u0640": None, "\u00ad": None, "ı": "i", "’": "'"})


def normalise(word: str, keep_case: bool = False) -> str:
    """A word's spelling in a space."""
    word = unicodedata.normalize("NFC", word)
    if keep_case:
        return word
    # str.lower turns İ into i and a combining dot, which nobody types.
    return unicodedata.normalize("NFC", word.replace("İ", "i").lower())


def typed_spellings(word: str, keep_case: bool = False) -> list[str]:
    """What `normalise` may have made of a typed word: Turkish lowers I to ı."""
    return list(dict.fromkeys(normalise(own, keep_case) for own in (word, word.replace("I", "ı"))))


def loosen(word: str) -> str:
    """A word without case, compound marks, accents and vowel marks: lookup's last resort."""
    letters = unicodedata.normalize("NFD", word.casefold())
    return "".join(c for c in letters if not unicodedata.combining(c)).translate(_LOOSE)


def part_of_speech(text: str) -> str | None:
    """A universal tag, from itself or from the short names that people and test sets use."""
    return _SHORT_TAGS.get(text.lower()) or (text.upper() if text.upper() in UNIVERSAL_TAGS else None)


class Word(str):
    """A word of a space. It equals its spelling, and remembers its part of speech for later queries."""

    pos: str | None

    def __new__(cls, spelling: str, pos: str | None = None) -> Word:
        word = super().__new__(cls, spelling)
        word.pos = pos or None
        return word

    @property
    def label(self) -> str:
        return f"{self}/{self.pos}" if self.pos else str(self)

    @classmethod
    def parse(cls, typed: str) -> Word:
        """Read `bank` or `bank/NOUN`. Only a known tag splits off, so `and/or` stays whole."""
        if isinstance(typed, Word):
            return typed
        spelling, _, tag = typed.strip().rpartition("/")
        return cls(spelling, tag.upper()) if spelling and tag.upper() in UNIVERSAL_TAGS else cls(typed.strip())
