"""What a pattern asks for and the corpus lacks, with the nearest that it has."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
lazy import difflib

import duckdb

from dvindex.core.errors import PatternError, PatternSyntaxError, parameter, some
from dvindex.core.sql import quoted
from dvindex.core.text import normalise
from dvindex.patterns.conditions_sql import condition, label_value, word_value
from dvindex.patterns.description import (
    ALIASES,
    MULTIWORD,
    SPACE_AFTER,
    UNPOINTED,
    WORD_ATTRIBUTES,
    Equals,
    Leaf,
    Matches,
    Pattern,
    leaves,
)
from dvindex.patterns.matches_sql import Metadata
from dvindex.patterns.scans_sql import Tables
from dvindex.query.session import Session
from dvindex.store.connections import one
from dvindex.store.searched import twin_label

_OPEN_CLASSES = ("form", "lemma", "form_lc", "lemma_lc", MULTIWORD, SPACE_AFTER, *UNPOINTED.values())


def nearest(typed: str, known: Iterable[str]) -> list[str]:
    by_folded: dict[str, list[str]] = {}
    for value in sorted(known):
        by_folded.setdefault(value.casefold(), []).append(value)
    close = difflib.get_close_matches(typed[:100].casefold(), by_folded, n=3)
    return [value for folded in close for value in by_folded[folded]]


def _advice(near: Iterable[str], known: Iterable[str]) -> str:
    listed = ", ".join(dict.fromkeys(near))
    return f"Did you mean: {listed}?" if listed else f"It has: {some(sorted(filter(None, known)), 60)}."


@dataclass(frozen=True)
class Doubts:
    session: Session
    pattern: Pattern
    tables: Tables
    metadata: dict[str, Metadata]
    canonical: bool

    def _values(self, value: str, table: str) -> set[str]:
        query = f"SELECT list(DISTINCT {value}) FROM {table}"
        return self.session.memory.get(query, lambda: set(one(self.session.connection, query) or ()) - {None})

    def _word_leaves(self) -> list[Leaf]:
        tests = (test for block in self.pattern.blocks for test in block.words.values())
        return list(dict.fromkeys(leaf for test in tests for leaf in leaves(test)))

    def check_expressions(self) -> None:
        for block in self.pattern.blocks:
            labels = [*(edge.label for edge in block.edges), *(test for _, test in block.labels)]
            for test in (*block.words.values(), *labels, *block.metadata):
                for leaf in leaves(test):
                    try:
                        if isinstance(leaf, Matches):
                            one(self.session.connection, f"SELECT regexp_full_match('', {quoted(leaf.value)})")
                    except duckdb.InvalidInputException as error:
                        detail = str(error).partition("\n")[0].removeprefix("Invalid Input Error: ")
                        cause = f"This is no regular expression ({detail}). For a sign itself, write it like [?]."
                        raise PatternSyntaxError(cause, self.pattern.text, leaf.place) from None

    def missing_attribute(self, attribute: str) -> str | None:
        if attribute in WORD_ATTRIBUTES:
            return None
        bundles = self._values("features", self.tables.dictionaries["type_id"])
        known = {feature.partition("=")[0] for bundle in bundles for feature in bundle.split("|")}
        if attribute in known:
            return None
        known |= set(WORD_ATTRIBUTES[:4])
        near = [ALIASES[attribute]] if attribute in ALIASES else nearest(attribute, known)
        return f"No word in the corpus has the attribute or feature {attribute!r}. {_advice(near, known)}"

    def about_grammar(self) -> list[PatternError]:
        """Labels, tags, features and metadata. They are few, so they are checked before every search."""
        found = {cause: place for cause, place in self._about_grammar() if cause}
        return [PatternError(cause, self.pattern.text, place) for cause, place in found.items()]

    def _about_grammar(self) -> Iterator[tuple[str | None, int]]:
        for leaf in self._word_leaves():
            if leaf.attribute not in _OPEN_CLASSES:
                table = self.tables.dictionaries[self.tables.id_of(leaf.attribute)]
                cause = self.missing_attribute(leaf.attribute)
                yield cause or self._missing(leaf, leaf.attribute, word_value(leaf.attribute), table), leaf.place
        for block in self.pattern.blocks:
            edge_names = {edge.name for edge in (*block.edges, *self.pattern.variants[0].edges)}
            for end in (end for pair in block.agreements for end in (pair.first, pair.second)):
                yield None if end.name in edge_names else self.missing_attribute(end.attribute), end.place
            labels = [(edge.label, edge.head) for edge in block.edges] + [(test, name) for name, test in block.labels]
            for test, head in labels:
                for leaf in leaves(test):
                    yield None if not head and leaf.value == "root" else self._missing_label(leaf), leaf.place
            for leaf in (leaf for test in block.metadata for leaf in leaves(test)):
                yield (
                    self._missing(leaf, leaf.attribute, "value", f"({self.metadata[leaf.attribute].query})"),
                    leaf.place,
                )

    def _has(self, leaf: Leaf, value: str, table: str) -> bool:
        if isinstance(leaf, Equals) and (not leaf.value or leaf.value in self._values(value, table)):
            return True
        query = (
            f"SELECT 1 FROM (SELECT DISTINCT {value} AS known FROM {table}) WHERE {condition(leaf, lambda _: 'known')}"
        )
        return bool(one(self.session.connection, query))

    def _missing(self, leaf: Leaf, what: str, value: str, table: str, likely: Iterable[str] = ()) -> str | None:
        if self._has(leaf, value, table):
            return None
        known, like = self._values(value, table), "that matches " * isinstance(leaf, Matches)
        near = [*likely, *nearest(leaf.value, known)]
        return f"The corpus has no {what} {like}{leaf.value!r}. {_advice(near, known)}"

    def _missing_label(self, leaf: Leaf) -> str | None:
        value, links = partial(label_value, attribute=leaf.attribute), self.tables.links
        if self._has(leaf, value(self.tables.label), links):
            if leaf.value.lower() == "root" and not one(
                self.session.connection,
                f"SELECT 1 FROM {links} WHERE {self.tables.label} = ? AND {self.tables.head} <> 0",
                leaf.value,
            ):
                return "There is no word at position 0. Roots are found by: * -[root]-> X"
            return None
        twin = twin_label(self.session.connection, leaf.value, self.canonical)
        cause = self._missing(leaf, "label", value(self.tables.label), links, [twin] if twin else [])
        other = "parsed" if self.canonical else "canonical"
        return f"{cause} The {other} graph has it: {parameter('graph', other)}." if twin else cause

    def about_words(self) -> Iterator[str]:
        """Forms and lemmas. To find none is a fair answer, so they are looked for only to explain it."""
        by_place: dict[tuple[int, str], list[Leaf]] = {}
        for leaf in self._word_leaves():
            if leaf.attribute in _OPEN_CLASSES and leaf.place not in self.pattern.divided:
                by_place.setdefault((leaf.place, leaf.value.replace("ı", "i")), []).append(leaf)
        for readings in list(by_place.values())[:20]:
            if not any(self._similar_words(leaf, condition(leaf, word_value)) for leaf in readings):
                leaf = readings[0]
                what = leaf.attribute if len(readings) == 1 else "word"
                value, typed = word_value(leaf.attribute), quoted(normalise(leaf.value)[:100])
                near = self._similar_words(leaf, f"damerau_levenshtein(lower({value}), {typed}) <= 1")
                advice = f" Did you mean: {', '.join(near)}?" if near else ""
                yield f"The corpus has no {what} {'that matches ' * isinstance(leaf, Matches)}{leaf.value!r}.{advice}"

    def _similar_words(self, leaf: Leaf, test: str) -> list[str]:
        table, value = self.tables.dictionaries[self.tables.id_of(leaf.attribute)], word_value(leaf.attribute)
        order = f"lower({value}) <> lower({quoted(leaf.value)}), count(*) DESC, {value}"
        query = f"SELECT {value} FROM {table} WHERE {test} GROUP BY {value} ORDER BY {order} LIMIT 5"
        return [word for (word,) in self.session.connection.execute(query).fetchall()]
