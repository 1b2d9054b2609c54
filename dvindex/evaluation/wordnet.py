"""WordNet and SemCor, from wherever NLTK keeps its data."""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

lazy from nltk.corpus.reader import CorpusReader, WordNetCorpusReader, WordNetError

from dvindex.core.errors import DvindexError, check_choice, import_extra

Synset = Any  # NLTK's, which is optional
LETTERS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
WITH_TAXONOMY = ("NOUN", "VERB")


def wordnet_pos(pos: str, choices: Collection[str] = WITH_TAXONOMY) -> str:
    check_choice("part of speech for WordNet", pos.upper(), choices)
    return pos.upper()


def _find(corpus: str) -> Any:
    nltk = import_extra("nltk", "wordnet")
    for place in (f"corpora/{corpus}", f"corpora/{corpus}.zip/{corpus}/"):
        with suppress(LookupError):
            return nltk.data.find(place)
    raise DvindexError(
        f"NLTK's {corpus} data is missing. Get it with: python -m nltk.downloader {corpus}\n"
        f"Or set NLTK_DATA to a folder that holds corpora/{corpus}.zip."
    )


class WordNet:
    """Words are spelt as in a space: in lower case, with spaces."""

    def __init__(self, root: Any) -> None:
        class EnglishReader(WordNetCorpusReader):
            def map_wn(self, version: str = "wordnet") -> None:
                """Only other languages need this mapping, and it is most of the loading time."""

        with warnings.catch_warnings(action="ignore"):  # that there are no other languages
            self.reader = EnglishReader(root, None)
        self._depths: dict[Synset, dict[Synset, int]] = {}

    def known(self, counts: Mapping[str, int], pos: str) -> dict[str, int]:
        names = set(self.reader.all_lemma_names(LETTERS[pos]))
        return {word: count for word, count in counts.items() if word.replace(" ", "_") in names}

    def _lemmas(self, word: str, pos: str) -> list[Any]:
        # Unlike `synsets`, this does not add the senses of *glass* to those of *glasses*.
        return self.reader.lemmas(word.replace(" ", "_"), LETTERS[pos])

    def senses(self, word: str, pos: str) -> list[Synset]:
        return list(dict.fromkeys(lemma.synset() for lemma in self._lemmas(word, pos)))

    def antonyms(self, word: str, pos: str) -> set[str]:
        found = (antonym.name() for lemma in self._lemmas(word, pos) for antonym in lemma.antonyms())
        return {name.lower().replace("_", " ") for name in found}

    def ancestors(self, sense: Synset) -> dict[Synset, int]:
        """The sense and all that it is a kind or an instance of, each with the fewest links to it."""
        if sense not in self._depths:
            self._depths[sense] = depths = {sense: 0}  # stored first, since the verbs have a cycle
            for parent in sorted(sense.hypernyms() + sense.instance_hypernyms()):
                for ancestor, depth in list(self.ancestors(parent).items()):
                    depths[ancestor] = min(depth + 1, depths.get(ancestor, depth + 1))
        return self._depths[sense]


_LOADED: dict[str, WordNet] = {}


def load_wordnet() -> WordNet:
    root = _find("wordnet")
    if str(root) not in _LOADED:
        _LOADED[str(root)] = WordNet(root)
    return _LOADED[str(root)]


def semcor_nouns() -> dict[str, Counter[Synset]]:
    """How often each noun has each sense. Names, and tokens with no sense or several, are left out."""
    root, wordnet = _find("semcor"), load_wordnet()
    files = CorpusReader(root, r"brown./tagfiles/br-.*\.xml")
    # NLTK's own SemCor reader looks up every token, which takes minutes.
    keys = Counter(
        (token.get("lemma", ""), token.get("lexsn", ""))
        for name in files.fileids()
        for token in ElementTree.fromstring(files.raw(name)).iter("wf")
        if token.get("lexsn", "").startswith("1:") and not token.get("pn")
    )
    nouns: dict[str, Counter[Synset]] = {}
    for (lemma, key), count in keys.items():
        with suppress(WordNetError, ValueError):
            sense = wordnet.reader.lemma_from_key(f"{lemma}%{key}").synset()
            nouns.setdefault(lemma.lower().replace("_", " "), Counter())[sense] += count
    return nouns
