"""A pattern's matches as SQL: a named step for each edge or lone word, and a join of the steps.

An edge's row has the ids of both its words, so a word needs a step of its own only where no edge says enough about it.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

from dvindex.patterns.conditions_sql import condition, label_value, word_value
from dvindex.patterns.description import ANYTHING, AllOf, Block, Distance, Edge, Equals, Field, Pattern, Test, leaves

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
        return self.head_id if attribute in ("lemma", "upos", "lemma_lc") else "type_id"


@dataclass(frozen=True)
class Metadata:
    id: str  # document_id or sentence_id
    query: str  # for that id and the `value`


@dataclass
class _Bindings:
    """For each column, the first step of a block that has it."""

    owners: dict[str, str] = field(default_factory=dict)
    steps: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)

    def __getitem__(self, column: str) -> str:
        return f"{self.owners[column]}.{column}"


class Matcher:
    """Builds `steps`, which end in `matches`.

    That has `sentence_id`, `document_id`, and a `column` for each name's position and for each wanted field.
    """

    def __init__(
        self, pattern: Pattern, tables: Tables, metadata: Mapping[str, Metadata], wanted: Collection[Field], scope: str
    ) -> None:
        self.pattern, self.tables, self.metadata, self.wanted = pattern, tables, metadata, wanted
        self.scope = [test for test in (scope, tables.is_word) if test != "true"]
        self.steps: dict[str, str] = {}
        self.crossings: list[tuple[list[str], list[str]]] = []  # steps that are joined on no more than these columns
        self._stems: dict[str, str] = {FIRST: "first_word", LAST: "last_word"}
        self._edge_names = {edge.name for block in pattern.blocks for edge in block.edges}
        self._add_matches()

    def column(self, name: str, attribute: str | None = None) -> str:
        """SQL ignores letter case and has words of its own, so each name gets a number."""
        plain = re.sub("#.*|[^A-Za-z0-9]", "", name)
        stem = self._stems.setdefault(name, f"w{len(self._stems) - 1}_{plain}".rstrip("_"))
        if attribute is None:
            return stem
        return f"{stem}_label" if name in self._edge_names and attribute == "label" else self._id(stem, attribute)

    def _id(self, stem: str, attribute: str) -> str:
        return f"{stem}_{self.tables.id_of(attribute)}"

    def _step(self, kind: str, query: str) -> str:
        """Equal steps are run once. Those that are joined keep a name of their own, by which the join knows them."""
        equal = next((name for name, other in self.steps.items() if other == query), None)
        if equal and kind == "fitting":
            return equal
        name = f"{kind}_{len(self.steps) + 1}"
        self.steps[name] = f"FROM {equal}" if equal else query
        return name

    def _add_matches(self) -> None:
        pattern = self.pattern
        names = (FIRST, LAST, *pattern.names) if pattern.is_sequence else pattern.names
        fields = [*((name, None) for name in names), *((field.name, field.attribute) for field in self.wanted)]
        fields += [(name, "label") for name in pattern.edge_names]
        columns = {self.column(*field): field for field in fields}
        variants = "\nUNION ALL\n".join(self._variant(block, columns) for block in pattern.variants)
        if pattern.is_sequence and not pattern.is_rigid:
            self.steps["all_lengths"] = variants
            order = ", ".join(self.column(name) for name in names[1:])
            variants = f"SELECT DISTINCT ON (sentence_id, first_word) * FROM all_lengths ORDER BY {order}"
            if len(columns) == 2:
                variants = "SELECT * REPLACE (min(last_word) AS last_word) FROM all_lengths GROUP BY ALL"
        self.steps["matches"] = variants

    def _variant(self, block: Block, columns: Mapping[str, tuple[str, str | None]]) -> str:
        first, *_, last = *block.words, [*block.words][-1]
        own = {FIRST: first, LAST: last}
        fields = [Field(own.get(name, name), attribute) for name, attribute in columns.values() if attribute]
        inner = [*block.required, *block.forbidden]
        fields += [end for item in inner for pair in item.agreements for end in (pair.first, pair.second)]
        bound = self._bind(block, fields, _Bindings())
        for item in inner:
            found = self._bind(item, [], bound)
            body = f"SELECT 1 {_joined(found)}".replace("\n", "\n        ")
            sign = "" if any(item is required for required in block.required) else "NOT "
            bound.conditions.append(f"{sign}EXISTS (\n        {body}\n    )")
        selected = [bound["sentence_id"], bound["document_id"]]
        for column, (name, attribute) in columns.items():
            source = self.column(own.get(name, name), attribute)
            value = bound[source] if source in bound.owners else "NULL::INTEGER"
            selected.append(value if value.endswith(f".{column}") else f"{value} AS {column}")
        # Two words may be linked twice, and are still one binding.
        distinct = "DISTINCT " * (self.tables.has_further_edges and bool(block.edges))
        return f"SELECT {distinct}{', '.join(selected)}\n{_joined(bound)}"

    def _bind(self, block: Block, fields: list[Field], outer: _Bindings) -> _Bindings:
        bound = _Bindings(dict(outer.owners))
        fields = [*fields, *(end for pair in block.agreements for end in (pair.first, pair.second))]
        needed = {self.column(field.name, field.attribute) for field in fields}
        tested, sources = set(), dict[str, str]()

        def join(step: str, shared: Iterable[str], more: Iterable[str] = ()) -> None:
            bound.steps.append(step)
            for column in ("sentence_id", *shared):
                if column in bound.owners:
                    bound.conditions.append(f"{step}.{column} = {bound[column]}")
            for column in ("sentence_id", "document_id", *shared, *more):
                bound.owners.setdefault(column, step)

        fans: dict[str, list[str]] = {}
        for edge in block.edges:
            if not edge.any_depth:
                step, columns = self._edge(edge, block, needed)
                ends = [name for name in (edge.head, edge.dependent) if name]
                join(step, dict.fromkeys(map(self.column, ends)), columns)
                tested |= {name for name in ends if name != edge.head or self._head_test(block, name)[1]}
                sources |= dict.fromkeys(ends, step)
                if edge.head and edge.dependent:
                    fans.setdefault(self.column(edge.head), []).append(step)
        for name, test in block.words.items():
            ids = {f"{self.column(name)}_{id}": id for id in self.tables.dictionaries}
            ids = {column: id for column, id in ids.items() if column in needed and column not in bound.owners}
            if ids or self.column(name) not in bound.owners or (name not in tested and test != ANYTHING):
                sources[name] = self._word(name, test, ids)
                join(sources[name], [self.column(name)], ids)
        for edge in block.edges:
            if edge.any_depth and edge.head and edge.dependent:
                ends = [self.column(edge.head), self.column(edge.dependent)]
                join(self._descent(*ends, *(bound.owners[end] for end in ends)), ends)
        self.crossings += [(steps, ["sentence_id", head]) for head, steps in fans.items()]
        self.crossings.append((_one_for_each_group(block, sources), ["sentence_id"]))
        self._add_conditions(block, bound, outer)
        return bound

    def _add_conditions(self, block: Block, bound: _Bindings, outer: _Bindings) -> None:
        conditions = bound.conditions
        conditions += [self._distance(distance, bound) for distance in block.distances]
        for pair in block.agreements:
            one, other = (self._value(end, bound) for end in (pair.first, pair.second))
            conditions.append(f"{one} {'=' if pair.equal else '<>'} {other}")
        for name, test in block.labels:
            conditions.append(condition(test, partial(label_value, bound[self.column(name, "label")])))
        for test in block.metadata:
            table = self.metadata[next(leaves(test)).attribute]
            passes = condition(test, lambda _: "coalesce(value, '')")
            conditions.append(f"{bound[table.id]} IN (SELECT {table.id} FROM ({table.query}) WHERE {passes})")
        if not self.pattern.is_sequence:
            linked = {frozenset((edge.head, edge.dependent)) for edge in block.edges if not edge.any_depth}
            for first, second in combinations(dict.fromkeys([*self.pattern.names, *block.words]), 2):
                if self.column(second) not in outer.owners and {first, second} not in linked:
                    conditions.append(f"{bound[self.column(first)]} <> {bound[self.column(second)]}")

    def _distance(self, distance: Distance, bound: _Bindings) -> str:
        first, second = bound[self.column(distance.first)], bound[self.column(distance.second)]
        if distance.absolute:
            return f"abs({second} - {first}) {distance.operator} {distance.number}"
        return f"{second} - {distance.number} {distance.operator} {first}"

    def _value(self, field: Field, bound: _Bindings) -> str:
        column, id = self.column(field.name, field.attribute), self.tables.id_of(field.attribute)
        if column.endswith("_label"):
            return bound[column]
        value = f"nullif({word_value(field.attribute)}, '')"
        values = self._step("values", f"SELECT {id}, {value} AS value FROM {self.tables.dictionaries[id]}")
        bound.steps.append(values)
        bound.conditions.append(f"{values}.{id} = {bound[column]}")
        return f"{values}.value"

    def _head_test(self, block: Block, name: str) -> tuple[Test, bool]:
        """The part of a word's test that can be made in an edge's row, and whether that is all of it."""
        test = block.words[name]
        parts = test.parts if isinstance(test, AllOf) else (test,)
        possible = tuple(part for part in parts if self._ids(part) <= {self.tables.head_id})
        return test if possible == parts else AllOf(possible), possible == parts

    def _ids(self, test: Test) -> set[str]:
        return {self.tables.id_of(leaf.attribute) for leaf in leaves(test)}

    def _passes(self, test: Test, prefix: str = "") -> list[str]:
        """A test is made once for each distinct word, and rows are then picked by their ids."""

        def by_id(part: Test) -> str | None:
            if len(ids := self._ids(part)) != 1:
                return None
            (id,) = ids
            query = f"SELECT {id} FROM {self.tables.dictionaries[id]} WHERE {condition(part, word_value)}"
            return f"{prefix}{id} IN (FROM {self._step('fitting', query)})"

        return [] if test == ANYTHING else [condition(test, word_value, by_id)]

    def _word(self, name: str, test: Test, ids: Mapping[str, str]) -> str:
        columns = [f"position AS {self.column(name)}", *(f"{id} AS {column}" for column, id in ids.items())]
        query = f"SELECT sentence_id, document_id, {', '.join(columns)}\nFROM {self.tables.words}"
        return self._step("word", query + _where([*self.scope, *self._passes(test)]))

    def _edge(self, edge: Edge, block: Block, needed: Collection[str]) -> tuple[str, list[str]]:
        """The step, and its columns other than positions."""
        tables, positions, more, tests = self.tables, {}, {}, [*self.scope]
        if edge.head:
            positions[self.column(edge.head)] = f"position + {tables.head}"
            more[f"{self.column(edge.head)}_{tables.head_id}"] = f"head_{tables.head_id}"
            tests += self._passes(self._head_test(block, edge.head)[0], "head_")
        if edge.dependent:
            positions[self.column(edge.dependent)] = "position"
            more |= {f"{self.column(edge.dependent)}_{id}": id for id in tables.dictionaries}
            tests += self._passes(block.words[edge.dependent])
        more = {column: value for column, value in more.items() if column in needed}
        if edge.name:
            more[self.column(edge.name, "label")] = tables.label

        def root(test: Test) -> str | None:
            """Parsers spell the root's label in several ways."""
            is_root = not edge.head and test in (Equals("label", "root"), Equals("1", "root"))
            return f"({tables.head} = 0 OR {tables.label} = 'root')" if is_root else None

        tests.append(f"{tables.head} <> 0" if edge.head else f"({tables.head} <> 0 OR {tables.label} <> '')")
        tests += [condition(edge.label, partial(label_value, tables.label), root)] * (edge.label != ANYTHING)
        columns = ", ".join(f"{value} AS {column}" for column, value in (positions | more).items())
        query = (
            f"SELECT {'DISTINCT ' * (not edge.dependent)}sentence_id, document_id, {columns}\n"
            f"FROM {tables.edges} JOIN {tables.links} USING (link_id)"
        )
        return self._step("edge", query + _where(tests)), list(more)

    def _descent(self, above: str, below: str, aboves: str, belows: str) -> str:
        """Climbs from each candidate for the lower word, in the sentences that have candidates for both."""
        tables = self.tables
        tests = [*self.scope, f"{tables.head} <> 0"]
        tests += [f"sentence_id IN (SELECT sentence_id FROM {step})" for step in dict.fromkeys((aboves, belows))]
        heads = self._step(
            "heads",
            f"SELECT sentence_id, position, position + {tables.head} AS head\n"
            f"FROM {tables.edges} JOIN {tables.links} USING (link_id){_where(tests)}",
        )
        name = f"descent_{len(self.steps) + 1}"
        self.steps[f"climb_{name}"] = f"""
            SELECT sentence_id, {below} AS origin, {below} AS position FROM {belows}
            UNION
            SELECT sentence_id, origin, head FROM climb_{name} JOIN {heads} USING (sentence_id, position)"""
        self.steps[name] = f"SELECT sentence_id, position AS {above}, origin AS {below} FROM climb_{name}"
        return name


def _one_for_each_group(block: Block, sources: Mapping[str, str]) -> list[str]:
    """A step from each group of words that are tied to one another by edges or short distances."""
    ties = [(edge.head, edge.dependent) for edge in block.edges if not edge.any_depth]
    ties += [
        (distance.first, distance.second)
        for distance in block.distances
        if distance.operator == "=" or distance.operator in ("<", "<=") and 0 <= distance.number <= 5
    ]
    groups = {name: frozenset([name]) for name in sources}
    for first, second in ties:
        if first in groups and second in groups:
            groups |= dict.fromkeys(merged := groups[first] | groups[second], merged)
    return list({group: sources[name] for name, group in groups.items()}.values())


def _where(tests: list[str]) -> str:
    return f"\nWHERE {'\n    AND '.join(tests)}" if tests else ""


def _joined(bound: _Bindings) -> str:
    return (f"FROM {', '.join(bound.steps)}" if bound.steps else "") + _where(bound.conditions)
