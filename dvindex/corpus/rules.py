"""A scheme's labels and rules, applied to all words at once."""

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.arrays import Array, marked
from dvindex.columns import encode, is_in, matches, normalised
from dvindex.corpus.parse import Parse
from dvindex.corpus.scheme import CONDITIONS, LABELS, Scheme
from dvindex.text import UNIVERSAL_TAGS

LABEL = {label: code for code, label in enumerate(LABELS)}
POS = {tag: code for code, tag in enumerate(UNIVERSAL_TAGS)}


def among(codes: dict[str, int], names: str) -> Array:
    """A table that says for each code whether it is one of the names."""
    return marked(len(codes), np.array([codes[name] for name in names.split() if name in codes], np.int64))


class Labeller:
    def __init__(self, parse: Parse, scheme: Scheme) -> None:
        self.parse, self.scheme = parse, scheme
        types = parse.types
        self.lemmas = pc.if_else(pc.equal(types["lemma"], ""), types["form"], types["lemma"]).combine_chunks()
        self._columns = {name: encode(types[name]) for name in ("tag", "xpos", "features")}
        self._known = [scheme.known(relation) for relation in parse.relations]
        self.type_pos = self._universal_tags()

    def _universal_tags(self) -> Array:
        pos = np.full(len(self.lemmas), POS["X"], np.int8)
        for name in ("xpos", "tag"):
            codes, tags = self._columns[name]
            mapped = np.array(
                [POS.get(self.scheme.tags.get(tag.lower(), ""), -1) for tag in tags.to_pylist()], np.int8
            )
            pos = np.where(mapped[codes] >= 0, mapped[codes], pos)
        pos[pc.utf8_is_space(self.parse.types["form"]).to_numpy()] = POS["SPACE"]
        return pos

    @cached_property
    def words(self) -> pa.Array:
        return normalised(self.lemmas)

    def types_with(self, condition: str, values: str) -> Array:
        if condition == "pos":
            return among(POS, values)[self.type_pos]
        if condition == "lemma":
            return is_in(self.words, values.split())
        pattern = "|".join(re.escape(value).replace(r"\*", "[^|]*") for value in values.split())
        if condition == "features":
            codes, features = self._columns["features"]
            return matches(features, rf"(^|[| ])({pattern})($|[| ,])")[codes]
        found = [
            matches(tags, f"^({pattern})$")[codes]
            for codes, tags in map(self._columns.__getitem__, ("tag", "xpos"))
        ]
        return found[0] | found[1]

    def _relations(self, labels: str) -> Array:
        wanted = labels.lower().split()
        return np.array([known in wanted or wanted == ["*"] for known in self._known], bool)

    def _holds(self, condition: str, values: str, words: Array) -> Array:
        parse = self.parse
        heads = parse.head[words]
        if condition == "side":
            return (words < heads) == (values == "left")
        if condition.endswith(("child", "sibling", "child_tag")):
            by_tag = condition == "child_tag"
            others = np.flatnonzero(
                self.types_with("tag", values).take(parse.type)
                if by_tag
                else self._relations(values).take(parse.relation)
            )
            others = others[parse.head[others] != others]
            found = marked(len(parse.head), parse.head[others])[words if "child" in condition else heads]
            return found != condition.startswith("no_")
        subject = heads if condition.startswith("head_") else words
        return self.types_with(condition.removeprefix("head_"), values)[parse.type[subject]]

    def apply(self) -> tuple[Array, Array]:
        """Each word's label and part of speech. The first rule that fits a word wins."""
        parse, scheme = self.parse, self.scheme
        plain = np.array(
            [LABEL[scheme.labels[known]] if known else LABEL["dep"] for known in self._known], np.int8
        )
        label, pos = plain.take(parse.relation), self.type_pos.take(parse.type)
        open_ = np.ones(len(label), bool)
        candidates: dict[str, Array] = {}
        for rule in scheme.rules:
            if rule["label"] not in candidates:
                relations = self._relations(rule["label"])
                candidates[rule["label"]] = np.flatnonzero(
                    relations.take(parse.relation) if relations.any() else []
                )
            words = candidates[rule["label"]]
            for condition in CONDITIONS:
                if condition in rule and len(words):
                    words = words[self._holds(condition, rule[condition], words)]
            words = words[open_[words]]
            label[words], open_[words] = LABEL[rule["becomes"]], False
            if "set_pos" in rule:
                pos[words] = POS[rule["set_pos"]]
        return label, pos
