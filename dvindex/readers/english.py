"""What an English word's spelling says about it, for parsers that give few tags or no lemmas."""

from dvindex.core.errors import import_extra

_CLOSED_CLASSES = {
    "PRON": """i you he she it we they me him her us them my your his its our their yours hers ours theirs
        myself yourself himself herself itself ourselves yourselves themselves who whom whose which what
        someone anyone everyone somebody anybody everybody nobody something anything everything nothing""",
    "DET": "the a an every",
    "ADP": "than",
    "CCONJ": "and or but nor",
    "PART": "not n't",
}
_TAG_OF = {word: tag for tag, words in _CLOSED_CLASSES.items() for word in words.split()}
# simplemma takes no part of speech, and reads these verb forms as other words.
_VERB_FORMS = {
    "left": "leave", "rose": "rise", "ground": "grind", "bit": "bite", "wound": "wind", "bore": "bear",
    "shot": "shoot", "thought": "think", "felt": "feel", "fell": "fall", "spoke": "speak", "stole": "steal",
    "bent": "bend", "bound": "bind", "broke": "break", "drunk": "drink", "gone": "go", "rung": "ring",
    "shook": "shake", "swore": "swear", "won": "win", "born": "bear", "means": "mean", "writing": "write",
    "'s": "be", "'re": "be", "'m": "be", "'ve": "have",
}  # fmt: skip


def evident_tag(form: str) -> str:
    """The universal tag of punctuation, figures and a few closed classes; else ""."""
    if not any(map(str.isalpha, form)):
        return "NUM" if any(map(str.isdigit, form)) else "PUNCT"
    # US and IT are not pronouns.
    return "" if len(form) > 1 and form.isupper() else _TAG_OF.get(form.lower(), "")


def lemma(form: str, tag: str, inflected: bool) -> str:
    """Other words than verbs are reduced only if they are inflected: the noun `meeting` is not `meet`."""
    simplemma = import_extra("simplemma", "link-grammar")
    word = form.lower()
    if tag not in ("VERB", "AUX"):
        return simplemma.lemmatize(word, "en") if inflected or tag == "NOUN" and word.endswith("s") else form
    found = _VERB_FORMS.get(word) or simplemma.lemmatize(word, "en")
    if found == word and word.endswith("ing") and any(vowel in word[:-3] for vowel in "aeiouy"):
        # `building` is listed as a noun, but `builds` leads to the verb.
        others = (word[:-3] + ending for ending in ("ed", "s"))
        return next((simplemma.lemmatize(other, "en") for other in others if simplemma.is_known(other, "en")), word)
    return found
