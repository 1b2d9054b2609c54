"""The steps of a search that read the index: one for each edge, and one for each word that no edge says enough about.

A test is made once for each distinct word, and rows are then picked by their ids. A scan costs far more than what
follows it, so steps share one where they can.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from dvindex.patterns.conditions_sql import condition, label_value, word_value
from dvindex.patterns.description import (
    ANYTHING,
    MULTIWORD,
    SPACE_AFTER,
    UNPOINTED,
    AllOf,
    Edge,
    Equals,
    Test,
    all_of,
    any_of,
    leaves,
)

FIRST, LAST = "#first", "#last"  # they stand for those words of any match of a sequence


@dataclass(frozen=True)
class Tables:
    """Where one graph of an index is stored."""

    words: str
    edges: str
    links: str
    head: str  # the link's column with the head's offset
    label: str
    dictionaries: Mapping[str, str]  # the tables of words' attributes, by the id that leads there
    head_id: str  # the id that an edge's row has for its head, and from which the lemma and the tag come
    is_word: str  # a condition on rows
    has_further_edges: bool

    def id_of(self, attribute: str) -> str:
        if attribute in (MULTIWORD, SPACE_AFTER):
            return "link_id"
        return self.head_id if attribute in ("lemma", "upos", "lemma_lc", UNPOINTED["lemma_lc"]) else "type_id"

    def ids_of(self, test: Test) -> set[str]:
        return {self.id_of(leaf.attribute) for leaf in leaves(test)}

    def split(self, test: Test, id: str) -> tuple[Test, Test]:
        """The part of a test that needs only this id, and the rest."""
        parts = test.parts if isinstance(test, AllOf) else (test,)
        own = [part for part in parts if self.ids_of(part) == {id}]
        return all_of(*own), all_of(*(part for part in parts if part not in own))


def where(tests: Sequence[str]) -> str:
    return f"\nWHERE {'\n    AND '.join(tests)}" if tests else ""


class Scans:
    """Each method adds to `steps`, and returns the name of one with `sentence_id`, `document_id` and its columns."""

    def __init__(self, tables: Tables, scope: str, edge_names: Collection[str | None]) -> None:
        self.tables, self.edge_names = tables, edge_names
        self.scope = [test for test in (scope, tables.is_word) if test != "true"]
        self.steps: dict[str, str] = {}
        self._stems = {FIRST: "first_word", LAST: "last_word"}
        self._shared_words: dict[Test, tuple[str, str]] = {}  # a step, and its column that says which rows pass

    def column(self, name: str, attribute: str | None = None) -> str:
        """That of a name's position, or the one that leads to its attribute. SQL ignores case, so names get numbers."""
        plain = re.sub("#.*|[^A-Za-z0-9]", "", name)
        stem = self._stems.setdefault(name, f"w{len(self._stems) - 1}_{plain}".rstrip("_"))
        if attribute is None:
            return stem
        is_label = name in self.edge_names and attribute == "label"
        return f"{stem}_{'label' if is_label else self.tables.id_of(attribute)}"

    def add(self, kind: str, query: str) -> str:
        name = f"{kind}_{len(self.steps) + 1}"
        self.steps[name] = query
        return name

    def _fitting(self, test: Test, id: str, more: str = "") -> str:
        return f"(SELECT {id}{more} FROM {self.tables.dictionaries[id]} WHERE {condition(test, word_value)})"

    def _picking(self, test: Test) -> tuple[str, list[str]]:
        """Joins and conditions for the rows whose own word passes. A join on ids is twice as fast as IN."""

        def by_id(part: Test) -> str | None:
            ids = [*self.tables.ids_of(part)]
            return f"{ids[0]} IN {self._fitting(part, ids[0])}" if len(ids) == 1 else None

        joins = ""
        for id in self.tables.dictionaries:
            own, test = self.tables.split(test, id)
            joins += "" if own == ANYTHING else f"\nJOIN {self._fitting(own, id)} USING ({id})"
        return joins, [] if test == ANYTHING else [condition(test, word_value, by_id)]

    def _picking_head(self, test: Test) -> str:
        id = self.tables.head_id
        own, _ = self.tables.split(test, id)
        return "" if own == ANYTHING else f"\nJOIN {self._fitting(own, id, f' AS head_{id}')} USING (head_{id})"

    def share_words(self, tests: Sequence[Test]) -> None:
        """Let the steps for these words start from one scan."""
        for id in self.tables.dictionaries:
            if len(sharing := [test for test in tests if self.tables.ids_of(test) == {id}]) > 1:
                flags = {test: f"fits_{number}" for number, test in enumerate(dict.fromkeys(sharing), 1)}
                marks = "".join(f", {condition(test, word_value)} AS {flag}" for test, flag in flags.items())
                join = f"\nJOIN {self._fitting(any_of(*flags), id, marks)} USING ({id})"
                step = self.add("candidates", f"FROM {self.tables.words}{join}{where(self.scope)}")
                self._shared_words |= {test: (step, flag) for test, flag in flags.items()}

    def share_edges(self, head: Test, labels: Sequence[Test]) -> str:
        """One scan for the edges with any of these labels below one word."""
        tables = self.tables
        wanted = condition(any_of(*dict.fromkeys(labels)), partial(label_value, tables.label))
        source = f"{tables.edges} JOIN {tables.links} USING (link_id){self._picking_head(head)}"
        return self.add("candidates", f"FROM {source}{where([*self.scope, wanted])}")

    def word(self, name: str, test: Test, ids: Mapping[str, str]) -> str:
        """`ids` are further columns, each with the id that it holds."""
        columns = [f"position AS {self.column(name)}", *(f"{id} AS {column}" for column, id in ids.items())]
        if test in self._shared_words:
            source = " WHERE ".join(self._shared_words[test])
        else:
            joins, tests = self._picking(test)
            source = self.tables.words + joins + where([*self.scope, *tests])
        return self.add("word", f"SELECT sentence_id, document_id, {', '.join(columns)}\nFROM {source}")

    def edge(
        self, edge: Edge, words: Mapping[str, Test], needed: Collection[str], shared: str | None
    ) -> tuple[str, list[str]]:
        """The step, and those of the needed columns that it has. `shared` is from `share_edges`."""
        tables, positions, more = self.tables, {}, {}
        source, tests = (shared, []) if shared else (f"{tables.edges} JOIN {tables.links} USING (link_id)", self.scope)
        if edge.head:
            positions[self.column(edge.head)] = f"position + {tables.head}"
            more[f"{self.column(edge.head)}_{tables.head_id}"] = f"head_{tables.head_id}"
            source += self._picking_head(words[edge.head])
        if edge.dependent:
            positions[self.column(edge.dependent)] = "position"
            more |= {f"{self.column(edge.dependent)}_{id}": id for id in tables.dictionaries}
            joins, own_tests = self._picking(words[edge.dependent])
            source, tests = source + joins, [*tests, *own_tests]
        more = {column: value for column, value in more.items() if column in needed}
        if edge.name:
            more[self.column(edge.name, "label")] = tables.label

        def root(test: Test) -> str | None:
            """Parsers spell the root's label in several ways."""
            is_root = not edge.head and test in (Equals("label", "root"), Equals("1", "root"))
            return f"({tables.head} = 0 OR {tables.label} = 'root')" if is_root else None

        tests = [*tests, f"{tables.head} <> 0" if edge.head else f"({tables.head} <> 0 OR {tables.label} <> '')"]
        tests += [condition(edge.label, partial(label_value, tables.label), root)] * (edge.label != ANYTHING)
        columns = ", ".join(f"{value} AS {column}" for column, value in (positions | more).items())
        selected = f"SELECT {'DISTINCT ' * (not edge.dependent)}sentence_id, document_id, {columns}"
        return self.add("edge", f"{selected}\nFROM {source}{where(tests)}"), list(more)

    def descent(self, above: str, below: str, uppers: str, lowers: str) -> str:
        """For two columns, each with a step that has its candidates. It climbs only in sentences that have both."""
        tables = self.tables
        tests = [*self.scope, f"{tables.head} <> 0"]
        tests += [f"sentence_id IN (SELECT sentence_id FROM {step})" for step in dict.fromkeys((uppers, lowers))]
        source = f"{tables.edges} JOIN {tables.links} USING (link_id){where(tests)}"
        heads = self.add("heads", f"SELECT sentence_id, position, position + {tables.head} AS head\nFROM {source}")
        climb = f"climb_{heads}"
        self.steps[climb] = f"""
            SELECT sentence_id, {below} AS origin, {below} AS position FROM {lowers}
            UNION
            SELECT sentence_id, origin, head FROM {climb} JOIN {heads} USING (sentence_id, position)"""
        return self.add("descent", f"SELECT sentence_id, position AS {above}, origin AS {below} FROM {climb}")
