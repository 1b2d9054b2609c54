"""A scheme's labels and rules, applied to all words at once."""

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, marked
from dvindex.core.columns import coded, encode, flat, is_in, matches, normalised, strings, to_numpy
from dvindex.core.parse import Parse
from dvindex.core.text import UNIVERSAL_TAGS
from dvindex.grammar.language import Language
from dvindex.grammar.lemmas import clean_lemmas
from dvindex.grammar.scheme import CONDITIONS, LABELS, Scheme

LABEL = {label: code for code, label in enumerate(LABELS)}
POS = {tag: code for code, tag in enumerate(UNIVERSAL_TAGS)}


def among(codes: dict[str, int], names: str) -> Array:
    """A table that says for each code whether it is one of the names."""
    return marked(len(codes), np.array([codes[name] for name in names.split() if name in codes], np.int64))


class Labeller:
    def __init__(self, parse: Parse, scheme: Scheme, language: Language) -> None:
        self.parse, self.scheme, self.language = parse, scheme, language
        types = parse.types
        missing = pc.equal(types["lemma"], "")
        self.lemmas = flat(
            pc.if_else(missing, types["form"], types["lemma"]) if pc.any(missing).as_py() else types["lemma"]
        )
        self._columns = {name: encode(types[name]) for name in ("tag", "xpos", "features")}
        self._known = [scheme.known(relation) for relation in parse.relations]
        self.type_pos = self._universal_tags()
        self.word_pos = self.type_pos.take(parse.type)
        # The lemmas without their treebank's conventions, and whether a capital I in a type is that of ı.
        self.bases, self.postpositions = clean_lemmas(types, self.lemmas, self.type_pos == POS["VERB"], language)
        self.dotless = np.zeros(len(types), bool)
        if language.dotless_i:
            self.dotless = matches(types["form"], "I") | matches(self.lemmas, "I")
        # Comparing bytes is many times as fast as looking each word's label up in a table.
        self._relation = parse.relation.astype(np.min_scalar_type(len(parse.relations)))
        self._found: dict[tuple[str, str], Array] = {}

    def _universal_tags(self) -> Array:
        pos = np.full(len(self.lemmas), POS["X"], np.int8)
        for name in ("xpos", "tag"):
            codes, tags = self._columns[name]
            mapped = np.array([POS.get(self.scheme.tags.get(tag.lower(), ""), -1) for tag in tags.to_pylist()], np.int8)
            pos = np.where(mapped[codes] >= 0, mapped[codes], pos)
        pos[pc.utf8_is_space(self.parse.types["form"]).to_numpy()] = POS["SPACE"]
        return pos

    @cached_property
    def prefixes(self) -> Array:
        """The types that are separable prefixes in any language, by their tag or by the scheme's word."""
        return self.types_with("tag", "PTKVZ") | self.types_with("lemma", self.scheme.prefix_particles)

    def feature(self, name: str) -> tuple[Array, list[str]]:
        """Each type's value of a feature, as a code into the values. It is "" where the type has none."""
        codes, features = self._columns["features"]
        found = pc.struct_field(pc.extract_regex(features, rf"(?:^|[| ]){name}=(?P<value>[^| ]*)"), "value")
        value, values = encode(pc.fill_null(found, ""))
        return value[codes], values.to_pylist() or [""]

    @cached_property
    def _named_words(self) -> pa.Array:
        """The words that scheme or language name, and "" for all others: one hash of each serves every rule."""
        lists = [rule.get(key, "") for rule in self.scheme.rules for key in ("lemma", "head_lemma")]
        scheme, language = self.scheme, self.language
        lists += [scheme.agent_markers, scheme.prefix_particles, language.not_prepositions, language.relative_pronouns]
        named = strings(["", *" ".join([*lists, language.no_gap_after, language.subject_control, "be"]).split()])
        return coded(to_numpy(pc.fill_null(pc.index_in(normalised(self.bases), named), 0)), named)

    def types_with(self, condition: str, values: str) -> Array:
        if (condition, values) not in self._found:
            self._found[condition, values] = self._types_with(condition, values)
        return self._found[condition, values]

    def _types_with(self, condition: str, values: str) -> Array:
        if not values:
            return np.zeros(len(self.lemmas), bool)
        if condition == "pos":
            return among(POS, values)[self.type_pos]
        if condition == "lemma":
            return is_in(self._named_words, values.split())
        pattern = "|".join(re.escape(value).replace(r"\*", "[^|]*") for value in values.split())
        if condition == "features":
            codes, features = self._columns["features"]
            return matches(features, rf"(^|[| ])({pattern})($|[| ,])").take(codes)
        found = [
            matches(tags, f"^({pattern})$").take(codes)
            for codes, tags in map(self._columns.__getitem__, ("tag", "xpos"))
        ]
        return found[0] | found[1]

    def _labelled(self, labels: str) -> Array:
        """The words that have one of the file's labels, and a head."""
        if ("label", labels) not in self._found:
            wanted, found = labels.lower().split(), np.zeros(len(self._relation), bool)
            for code, known in enumerate(self._known):
                if known in wanted or wanted == ["*"]:
                    found |= self._relation == code
            words = np.flatnonzero(found)
            self._found["label", labels] = words.compress(self.parse.head.take(words) != words)
        return self._found["label", labels]

    def _holds(self, condition: str, values: str, words: Array) -> Array:
        parse = self.parse
        heads = parse.head.take(words)
        if condition == "side":
            return (words < heads) == (values == "left")
        if condition == "head_label":
            return marked(len(parse.head), self._labelled(values)).take(heads)
        if "child" in condition or "sibling" in condition:
            if condition.endswith("tag"):
                others = np.flatnonzero(self.types_with("tag", values).take(parse.type))
                others = others[parse.head[others] != others]
            else:
                others = self._labelled(values)
            found = marked(len(parse.head), parse.head.take(others)).take(words if "child" in condition else heads)
            return found != condition.startswith("no_")
        subject = heads if condition.startswith("head_") else words
        return self.types_with(condition.removeprefix("head_"), values).take(parse.type.take(subject))

    def apply(self) -> tuple[Array, Array]:
        """Each word's label and part of speech. The first rule that fits a word wins."""
        parse, scheme = self.parse, self.scheme
        plain = np.array([LABEL[scheme.labels[known]] if known else LABEL["dep"] for known in self._known], np.int8)
        label, pos = plain.take(parse.relation), self.word_pos.copy()
        open_ = np.ones(len(label), bool)
        for rule in scheme.rules:
            words = self._labelled(rule["label"])
            for condition in CONDITIONS:
                if condition in rule and len(words):
                    words = words.compress(self._holds(condition, rule[condition], words))
            words = words.compress(open_.take(words))
            label[words], open_[words] = LABEL[rule["becomes"]], False
            if "set_pos" in rule:
                pos[words] = POS[rule["set_pos"]]
        return label, pos
