"""Tests on words, labels and metadata as SQL conditions."""

import re
from collections.abc import Callable
from unicodedata import normalize

from dvindex.core.sql import quoted
from dvindex.patterns.description import MULTIWORD, SPACE_AFTER, UNPOINTED, AllOf, AnyOf, Equals, Matches, Not, Test

_COLUMNS = {"form": "form", "lemma": "lemma", "upos": "pos", "xpos": "xpos", "lemma_lc": "word", "form_lc": "spelling"}
_POINTS = r"[\x{05b0}-\x{05c7}\x{064b}-\x{0652}\x{0670}]"
_COLUMNS |= {MULTIWORD: "lower(multiword)", SPACE_AFTER: "space_after::VARCHAR"}
_COLUMNS |= {own: f"regexp_replace({_COLUMNS[name]}, '{_POINTS}', '', 'g')" for name, own in UNPOINTED.items()}
_LETTER = r"\pL\pM\pN_"
_LABEL_PARTS = {"1": "^([^:@]*)", "2": ":([^@]*)", "deep": "@(.*)"}


def word_value(attribute: str) -> str:
    """An attribute, from a row of its dictionary."""
    if attribute in _COLUMNS:
        return _COLUMNS[attribute]
    return f"regexp_extract(features, {quoted(rf'(?:^|\|){_escaped(attribute)}=([^|]*)')}, 1)"


def _escaped(text: str) -> str:
    return re.sub(r"([!-/:-@\[-^`{-~])", r"\\\1", text)


def label_value(label: str, attribute: str) -> str:
    return label if attribute == "label" else f"regexp_extract({label}, {quoted(_LABEL_PARTS[attribute])}, 1)"


def condition(test: Test, value_of: Callable[[str], str], whole: Callable[[Test], str | None] = lambda _: None) -> str:
    """`value_of` gives the SQL for an attribute. `whole` may answer for any part of the test."""
    if answer := whole(test):
        return answer
    match test:
        case Equals():
            return _among(value_of(test.attribute), _spellings(test))
        case Matches():
            return f"regexp_full_match({value_of(test.attribute)}, {quoted(_in_any_script(test.value))})"
        case Not():
            return f"NOT ({condition(test.part, value_of, whole)})"
        case AllOf():
            return " AND ".join(condition(part, value_of, whole) for part in test.parts) or "true"
        case AnyOf():
            listed: dict[str, list[str]] = {}
            others = []
            for part in test.parts:
                if isinstance(part, Equals) and not whole(part):
                    listed.setdefault(part.attribute, []).extend(_spellings(part))
                else:
                    others.append(condition(part, value_of, whole))
            choices = [_among(value_of(attribute), values) for attribute, values in listed.items()] + others
            return choices[0] if len(choices) == 1 and listed else f"({' OR '.join(choices)})"


def _in_any_script(expression: str) -> str:
    r"""To RE2, \w is an ASCII letter."""

    def widened(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return re.sub(r"\\.", lambda escape: _LETTER if escape[0] == r"\w" else escape[0], found[0])
        return {r"\w": f"[{_LETTER}]", r"\W": f"[^{_LETTER}]"}.get(found[0], found[0])

    return re.sub(r"\\Q.*?\\E|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*+\]", widened, expression)


def _spellings(test: Equals) -> list[str]:
    """An accent may be typed in one way and stored in the other. So may an apostrophe, where case is ignored too."""
    texts = [test.value]
    if test.attribute.endswith("_lc"):
        texts += [test.value.replace("'", "’"), test.value.replace("’", "'")]
    return [spelt for text in texts for spelt in (text, normalize("NFC", text), normalize("NFD", text))]


def _among(value: str, texts: list[str]) -> str:
    first, *others = map(quoted, dict.fromkeys(texts))
    return f"{value} IN ({', '.join([first, *others])})" if others else f"{value} = {first}"
