"""Languages: the data files that say what is particular to one, and which one a file is in."""

import re
import threading
import tomllib
from dataclasses import dataclass, field, fields, replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from dvindex.core.arrays import Array, offsets, renumber, spread
from dvindex.core.columns import flat, matches, strings, to_numpy
from dvindex.core.errors import DvindexError, UsageError, check_choice, parameter
from dvindex.core.parse import Parse
from dvindex.core.text import CASES, UNIVERSAL_TAGS
from dvindex.grammar.scheme import SAMPLE_WORDS

UNDETERMINED = "und"
_FOLDER = files("dvindex.grammar") / "languages"
_CHOICES = {
    "particles": ("apart", "after", "before", "prefix"),
    "passives": ("label", "auxiliary", "features"),
    "spelt_prepositions": ("none", "compound", "all"),
    "gaps": ("none", "subject", "both"),
}
_TELLTALE_SHARE = 0.04
_SHORT = 30  # words, below which the identifier often errs
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Language:
    """docs/languages.md explains each key. Lists of words are strings, as in a scheme."""

    code: str = UNDETERMINED
    telltales: str = ""
    particles: str = "apart"
    particle_tags: str = ""
    passives: str = "auxiliary"
    cases: str = ""
    spelt_prepositions: str = "none"
    not_prepositions: str = ""
    relative_pronouns: str = ""
    gaps: str = "none"
    no_gap_after: str = ""
    subject_control: str = ""
    dotless_i: bool = False
    compound_mark: str = ""
    linking_letters: bool = False
    morphemes: dict[str, str] = field(default_factory=dict)
    lemmas: list[dict[str, str]] = field(default_factory=list)


@cache
def built_in() -> list[str]:
    return sorted(entry.name.removesuffix(".toml") for entry in _FOLDER.iterdir() if entry.name.endswith(".toml"))


@cache
def load(source: str) -> Language:
    """A language by its code, or a user's from its text. A code without a file gets the safe rules."""
    if "\n" in source:
        return _from_text(source)
    code = re.split("[-_]", source.lower())[0]
    if not re.fullmatch("[a-z]{2,3}", code):
        raise UsageError(f"{parameter('language')} takes a code such as de, or a file, and {source!r} is neither.")
    if code not in built_in():
        return replace(load(UNDETERMINED), code=code)
    return _from_text((_FOLDER / f"{code}.toml").read_text("utf-8"), code)


def _from_text(text: str, code: str | None = None) -> Language:
    try:
        data: dict[str, Any] = tomllib.loads(text)
        parent = data.pop("extends", UNDETERMINED)
        check_choice("language to extend", parent, built_in())
        base = Language() if code == UNDETERMINED else load(parent)
        data = {"code": code or parent, "telltales": ""} | data
        if code is None:
            _check(data)
        data |= {"cases": f"{base.cases} {data.get('cases', '')}", "lemmas": data.get("lemmas", []) + base.lemmas}
        return replace(base, **data)
    except (tomllib.TOMLDecodeError, pa.ArrowInvalid, DvindexError) as error:
        raise DvindexError(f"The language file is not valid: {error}") from error


def _check(data: dict[str, Any]) -> None:
    for key, value in data.items():
        check_choice("key", key, ["extends", *(known.name for known in fields(Language))])
        if type(value) is not type(default := getattr(Language(), key)):
            raise DvindexError(f"{key} must be a {type(default).__name__}, not {value!r}.")
        if key in _CHOICES:
            check_choice(f"value of {key}", value, _CHOICES[key])
    if data["code"] == UNDETERMINED:
        raise DvindexError('it names no language. Give it a line such as code = "fy".')
    for key, choices in (("cases", CASES), ("particle_tags", UNIVERSAL_TAGS)):
        for value in data.get(key, "").split():
            check_choice(f"value of {key}", value, choices)
    tables = [(rule, ["pattern", "becomes", "unless_form"]) for rule in data.get("lemmas", [])]
    tables += [(data["morphemes"], ["endings", "postpositions", "verbs", "infinitive"])] if "morphemes" in data else []
    for table, keys in tables:
        if not isinstance(table, dict) or any(not isinstance(table.get(key), str) for key in (*keys, *table)):
            raise DvindexError(f"{table!r} needs a string for each of {', '.join(keys)}.")
        for key in table.keys() - {"becomes", "infinitive"}:
            matches(strings(["a"]), table[key])
        if "becomes" in table:
            pc.replace_substring_regex(strings(["a"]), table["pattern"], table["becomes"])


@cache
def _telltales() -> tuple[pa.Array, Array]:
    """The words that give a language away, and the place of each one's language among those built in."""
    owners = {word: place for place, code in enumerate(built_in()) for word in load(code).telltales.split()}
    return strings(list(owners)), np.array(list(owners.values()))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def recognise(parse: Parse, bounds: Array, usual: list[str]) -> list[str]:
    """The language of each file, given the words at which they begin and end, by its opening words alone.

    `usual` has the language that each file's scheme is mostly used for, or "". Loading the identifier costs
    half as much as a small ingest, so it is asked only where a language's commonest words leave doubt.
    """
    sizes = np.minimum(np.diff(bounds), SAMPLE_WORDS)
    used, words = renumber(parse.type[spread(bounds[:-1], sizes)], len(parse.types))
    forms = pc.utf8_lower(flat(parse.types["form"]).take(used))
    telltales, owners = _telltales()
    telltale = to_numpy(pc.fill_null(pc.index_in(forms, telltales), -1))[words]
    file = np.repeat(np.arange(len(sizes)), sizes)
    seen, times = np.unique((file * len(owners) + telltale)[telltale >= 0], return_counts=True)
    tokens, kinds = np.zeros((2, len(sizes), len(built_in())), np.int64)
    for total, weight in ((tokens, times), (kinds, 1)):
        np.add.at(total, (seen // len(owners), owners[seen % len(owners)]), weight)
    most = tokens.max(axis=1)
    best = tokens.argmax(axis=1)
    clear = (most >= _TELLTALE_SHARE * sizes) & (most >= 0.75 * tokens.sum(axis=1))
    clear &= kinds[np.arange(len(sizes)), best] >= np.where(sizes < _SHORT, 2, np.where(sizes < 300, 3, 6))
    starts = offsets(sizes)
    return [
        built_in()[best[i]] if clear[i] else _identified(forms.take(words[starts[i] : starts[i + 1]]), usual[i])
        for i in range(len(sizes))
    ]


def _identified(forms: pa.Array, usual: str) -> str:
    is_text = 2 * matches(forms, r"\d").sum() < len(forms)  # and not numbers or codes
    if not is_text or (usual and len(forms) < _SHORT):
        return usual or UNDETERMINED
    with _LOADING:
        identifier = _identifier()
    code, probability = identifier.classify(" ".join(forms.to_pylist()))
    # A few words, as people type them to try something out, are seldom certain. Most often they are English.
    is_likely = probability >= 0.3 or (len(forms) < _SHORT and code == "en")
    return code if is_likely and code != "zxx" else usual or UNDETERMINED
