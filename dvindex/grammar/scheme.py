"""Label schemes: the data files that say what a parser's labels mean, and which one a file uses."""

import tomllib
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError, check_choice
from dvindex.core.parse import Parse
from dvindex.core.text import UNIVERSAL_TAGS

CANONICAL = (
    "nsubj", "obj", "iobj", "obl", "nmod", "amod", "advmod", "nummod", "det", "compound", "poss", "conj", "cc",
    "appos", "relcl", "acl", "advcl", "ccomp", "xcomp", "aux", "cop", "case", "mark", "prt", "expl", "fixed",
    "punct", "dep",
)  # fmt: skip
# `under:X` marks a content word under a function word, which becomes its dependent by X.
PROMOTING = (
    "under:case",
    "under:aux",
    "under:aux:pass",
    "under:cop",
    "under:mark",
    "under:cc",
    "under:compound",
)
LABELS = (*CANONICAL, "nsubj:pass", "aux:pass", "agent", "flat", "mod", "comp", *PROMOTING)

WORD_CONDITIONS = ("pos", "tag", "lemma", "features")
CONDITIONS = (
    *WORD_CONDITIONS, *(f"head_{name}" for name in WORD_CONDITIONS),
    "head_label", "child_tag", "sibling_tag", "child", "no_child", "sibling", "no_sibling", "side",
)  # fmt: skip
RECOGNISED = ("ud2", "ud1", "spacy-en", "stanford", "sud", "spacy-de", "malt")  # ties go to the earlier
UNKNOWN = "unknown"
SAMPLE_WORDS = 2_000
_ENOUGH = 0.85


@dataclass(frozen=True)
class Scheme:
    name: str
    labels: dict[str, str] = field(default_factory=dict)
    rules: list[dict[str, str]] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)
    subtypes: bool = False
    root: str = "root"
    capitals: bool = False
    agent_markers: str = ""
    prefix_particles: str = ""
    language: str = ""  # the one that its parsers are mostly used for
    stray_labels: set[str] = field(default_factory=set)  # a sister scheme's: understood, but no sign of this one

    def known(self, relation: str) -> str | None:
        """The entry that covers a file's label: itself, else without its `@` part, else without its subtype."""
        label = relation.lower()
        deep = label.partition("@")[0]
        options = (label, deep, deep.rpartition(":")[0], deep.partition(":")[0]) if self.subtypes else (label,)
        return next((option for option in options if option in self.labels), None)


def built_in() -> list[str]:
    folder = files("dvindex.grammar") / "schemes"
    return sorted(entry.name.removesuffix(".toml") for entry in folder.iterdir() if entry.name.endswith(".toml"))


def _inverted(table: dict[str, str]) -> dict[str, str]:
    return {given.lower(): meaning for meaning, many in table.items() for given in many.split()}


@cache
def load(source: str) -> Scheme:
    """A built-in scheme by name, or a user's from its text."""
    if source == UNKNOWN:
        tags = _inverted(tomllib.loads((files("dvindex.grammar") / "tags.toml").read_text("utf-8")))
        return Scheme(UNKNOWN, tags=tags | {tag.lower(): tag for tag in UNIVERSAL_TAGS})
    if "\n" in source:
        return _from_text("custom", source)
    check_choice("scheme (or missing scheme file)", source, built_in())
    return _from_text(source, (files("dvindex.grammar") / "schemes" / f"{source}.toml").read_text("utf-8"))


def _from_text(name: str, text: str) -> Scheme:
    try:
        data: dict[str, Any] = tomllib.loads(text)
        if not data.keys() & {"extends", "labels", "rules", "tags"}:
            raise DvindexError("it is empty. Give it [labels], [tags], [[rules]] or a scheme that it extends.")
        base = load(data.pop("extends", UNKNOWN))
        labels, rules, tags = data.pop("labels", {}), data.pop("rules", []), data.pop("tags", {})
        strays = data.pop("stray_labels", {})
        for label in [*labels, *strays, *(rule.get("becomes") for rule in rules)]:
            check_choice("canonical label", label, LABELS)
        for tag in [*tags, *(rule["set_pos"] for rule in rules if "set_pos" in rule)]:
            check_choice("part of speech", tag, UNIVERSAL_TAGS)
        for rule in rules:
            for key, value in {"label": None, **rule}.items():
                check_choice("key in a rule", key, ("label", "becomes", "set_pos", *CONDITIONS))
                if not isinstance(value, str):
                    raise DvindexError(f"A rule's {key} must be a string of words.")
        for key in data:
            check_choice(
                "key",
                key,
                ("name", "extends", "subtypes", "root", "capitals", "agent_markers", "prefix_particles", "language"),
            )
        merged = {
            "labels": base.labels | _inverted(strays) | _inverted(labels),
            "stray_labels": (base.stray_labels | _inverted(strays).keys()) - _inverted(labels).keys(),
            "rules": rules + base.rules,
            "tags": base.tags | _inverted(tags),
        }
        return replace(base, **{"name": name, **data, **merged})
    except (tomllib.TOMLDecodeError, AttributeError, TypeError, DvindexError) as error:
        raise DvindexError(f"The scheme is not valid: {error}") from error


@lru_cache(maxsize=10_000)
def _evidence(relation: str) -> list[float]:
    """How far a label speaks for each scheme. Letter case only breaks ties."""
    if relation.lower() == "root":
        return [1 + 1e-5 * (load(name).root == relation) for name in RECOGNISED]
    schemes = map(load, RECOGNISED)
    return [
        (scheme.known(relation) not in (None, *scheme.stray_labels)) + 2e-5 * (scheme.capitals and relation.isupper())
        for scheme in schemes
    ]


def recognise(parse: Parse, bounds: Array) -> list[str]:
    """The scheme of each file, given the words at which they begin and end, by its opening words alone."""
    sizes = np.minimum(np.diff(bounds), SAMPLE_WORDS)
    file = np.repeat(np.arange(len(sizes)), sizes)
    words = np.arange(len(file)) + (bounds[:-1] - (np.cumsum(sizes) - sizes))[file]
    relation = parse.relation[words]
    blank = np.array([label in ("", "_", "-") for label in parse.relations], bool)
    counted = ~(blank[relation] & (parse.head[words] == words))
    evidence = np.array([_evidence(label) for label in parse.relations]).reshape(-1, len(RECOGNISED))
    scores = np.array([np.bincount(file, column[relation], len(sizes)) for column in evidence.T]).round(6)
    # One odd label in a handful of words is no reason to give up.
    total = np.bincount(file, counted, len(sizes))
    edges = np.bincount(file, parse.head[words] != words, len(sizes))
    missed = total - scores.max(axis=0)
    enough = (missed <= (1 - _ENOUGH) * total) | ((missed <= 1) & (edges >= 3)) | (edges == 0)
    return [RECOGNISED[best] if known else UNKNOWN for best, known in zip(scores.argmax(axis=0), enough, strict=True)]
