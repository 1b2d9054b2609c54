"""A pattern's matches as SQL: a join of the steps for its edges and words."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

from dvindex.patterns.conditions_sql import condition, label_value, word_value
from dvindex.patterns.description import ANYTHING, Block, Distance, Edge, Field, Pattern, leaves
from dvindex.patterns.scans_sql import FIRST, LAST, Scans, Tables, where

_SHORT = 5  # words that are no further apart cannot combine in many ways


@dataclass(frozen=True)
class Metadata:
    id: str  # document_id or sentence_id
    query: str  # for that id and the `value`


@dataclass(frozen=True)
class Crossing:
    """Steps that are joined on no more than these columns, so that their rows multiply."""

    steps: list[str]
    columns: list[str]


@dataclass
class _Join:
    owners: dict[str, str] = field(default_factory=dict)  # for each column, the first step that has it
    steps: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)

    def __getitem__(self, column: str) -> str:
        return f"{self.owners[column]}.{column}"

    def add(self, step: str, positions: Collection[str], more: Iterable[str] = ()) -> None:
        self.steps.append(step)
        known = (column for column in ("sentence_id", *positions) if column in self.owners)
        self.conditions += [f"{step}.{column} = {self[column]}" for column in known]
        self.owners = dict.fromkeys(("sentence_id", "document_id", *positions, *more), step) | self.owners

    @property
    def sql(self) -> str:
        return (f"FROM {', '.join(self.steps)}" if self.steps else "") + where(self.conditions)


class Matcher:
    """Builds `steps`, which end in `matches`.

    That has `sentence_id`, `document_id`, and a `column` for each name's position and for each wanted field.
    """

    def __init__(
        self, pattern: Pattern, tables: Tables, metadata: Mapping[str, Metadata], wanted: Collection[Field], scope: str
    ) -> None:
        self.pattern, self.tables, self.metadata = pattern, tables, metadata
        self.scans = Scans(tables, scope, {edge.name for block in pattern.blocks for edge in block.edges})
        self.steps, self.column = self.scans.steps, self.scans.column
        self.crossings: list[Crossing] = []
        self._shared_edges: dict[Edge, str] = {}
        self._share_scans()
        self.steps["matches"] = self._matches(wanted)

    def _share_scans(self) -> None:
        pattern, main = self.pattern, self.pattern.variants[0]
        linked = {end for edge in main.edges if not edge.any_depth for end in (edge.head, edge.dependent)}
        lone = [test for block in pattern.variants for name, test in block.words.items() if name not in linked]
        self.scans.share_words(lone)
        labelled = [edge for block in pattern.blocks for edge in block.edges if edge.label != ANYTHING]
        for name, test in main.words.items():
            if len(edges := [edge for edge in labelled if edge.head == name]) > 1:
                self._shared_edges |= dict.fromkeys(edges, self.scans.share_edges(test, [edge.label for edge in edges]))

    def _matches(self, wanted: Collection[Field]) -> str:
        pattern = self.pattern
        names = (FIRST, LAST, *pattern.names) if pattern.is_sequence else pattern.names
        fields = [*((name, None) for name in names), *((field.name, field.attribute) for field in wanted)]
        fields += [(name, "label") for name in pattern.edge_names]
        columns = {self.column(*field): field for field in fields}
        variants = "\nUNION ALL\n".join(self._variant(block, columns) for block in pattern.variants)
        if pattern.is_rigid or not pattern.is_sequence:
            return variants
        self.steps["all_lengths"] = variants
        if len(columns) == 2:
            return "SELECT * REPLACE (min(last_word) AS last_word) FROM all_lengths GROUP BY ALL"
        order = ", ".join(map(self.column, names[1:]))
        return f"SELECT DISTINCT ON (sentence_id, first_word) * FROM all_lengths ORDER BY {order}"

    def _variant(self, block: Block, columns: Mapping[str, tuple[str, str | None]]) -> str:
        own = {FIRST: [*block.words][0], LAST: [*block.words][-1]}
        fields = [Field(own.get(name, name), attribute) for name, attribute in columns.values() if attribute]
        fields += [end for item in (*block.required, *block.forbidden) for end in _compared(item)]
        join = self._join(block, fields, _Join())
        for test, items in (("EXISTS", block.required), ("NOT EXISTS", block.forbidden)):
            for item in items:
                body = f"SELECT 1 {self._join(item, [], join).sql}".replace("\n", "\n        ")
                join.conditions.append(f"{test} (\n        {body}\n    )")
        selected = [join["sentence_id"], join["document_id"]]
        for column, (name, attribute) in columns.items():
            source = self.column(own.get(name, name), attribute)
            value = join[source] if source in join.owners else "NULL::INTEGER"
            selected.append(value if value.endswith(f".{column}") else f"{value} AS {column}")
        # Two words may be linked twice, and are still one binding.
        distinct = "DISTINCT " * (self.tables.has_further_edges and bool(block.edges))
        return f"SELECT {distinct}{', '.join(selected)}\n{join.sql}"

    def _join(self, block: Block, fields: list[Field], outer: _Join) -> _Join:
        join, tables = _Join(outer.owners), self.tables
        needed = {self.column(field.name, field.attribute) for field in (*fields, *_compared(block))}
        untested, sources, fans = dict(block.words), dict[str, str](), dict[str, list[str]]()
        for edge in (edge for edge in block.edges if not edge.any_depth):
            tests, shared = dict(block.words), self._shared_edges.get(edge)
            if edge.head and shared and not outer.steps:
                tests[edge.head] = ANYTHING
            step, columns = self.scans.edge(edge, tests, needed, shared)
            ends = [name for name in (edge.head, edge.dependent) if name]
            join.add(step, [*map(self.column, ends)], columns)
            sources |= dict.fromkeys(ends, step)
            for name in ends:
                untested[name] = tables.split(untested[name], tables.head_id)[1] if name == edge.head else ANYTHING
            if edge.head and edge.dependent:
                fans.setdefault(self.column(edge.head), []).append(step)
        for name, test in block.words.items():
            ids = {f"{self.column(name)}_{id}": id for id in tables.dictionaries}
            ids = {column: id for column, id in ids.items() if column in needed and column not in join.owners}
            if ids or self.column(name) not in join.owners or untested[name] != ANYTHING:
                sources[name] = self.scans.word(name, test, ids)
                join.add(sources[name], [self.column(name)], ids)
        for edge in block.edges:
            if edge.any_depth and edge.head and edge.dependent:
                above, below = self.column(edge.head), self.column(edge.dependent)
                join.add(self.scans.descent(above, below, join.owners[above], join.owners[below]), [above, below])
        self.crossings += [Crossing(steps, ["sentence_id", head]) for head, steps in fans.items() if len(steps) > 3]
        if len(groups := _one_for_each_group(block, sources)) > 2:
            self.crossings.append(Crossing(groups, ["sentence_id"]))
        self._add_conditions(block, join, outer)
        return join

    def _add_conditions(self, block: Block, join: _Join, outer: _Join) -> None:
        conditions = join.conditions
        conditions += [self._distance(distance, join) for distance in block.distances]
        for pair in block.agreements:
            one, other = (self._value(end, join) for end in (pair.first, pair.second))
            conditions.append(f"{one} {'=' if pair.equal else '<>'} {other}")
        for name, test in block.labels:
            conditions.append(condition(test, partial(label_value, join[self.column(name, "label")])))
        for test in block.metadata:
            table = self.metadata[next(leaves(test)).attribute]
            passes = condition(test, lambda _: "coalesce(value, '')")
            conditions.append(f"{join[table.id]} IN (SELECT {table.id} FROM ({table.query}) WHERE {passes})")
        if not self.pattern.is_sequence:
            linked = [{edge.head, edge.dependent} for edge in block.edges if not edge.any_depth]
            for first, second in combinations(dict.fromkeys([*self.pattern.names, *block.words]), 2):
                if self.column(second) not in outer.owners and {first, second} not in linked:
                    conditions.append(f"{join[self.column(first)]} <> {join[self.column(second)]}")

    def _distance(self, distance: Distance, join: _Join) -> str:
        first, second = join[self.column(distance.first)], join[self.column(distance.second)]
        if distance.absolute:
            return f"abs({second} - {first}) {distance.operator} {distance.number}"
        return f"{second} - {distance.number} {distance.operator} {first}"

    def _value(self, field: Field, join: _Join) -> str:
        column, id = self.column(field.name, field.attribute), self.tables.id_of(field.attribute)
        if column.endswith("_label"):
            return join[column]
        value = f"nullif({word_value(field.attribute)}, '')"
        step = self.scans.add("values", f"SELECT {id}, {value} AS value FROM {self.tables.dictionaries[id]}")
        join.steps.append(step)
        join.conditions.append(f"{step}.{id} = {join[column]}")
        return f"{step}.value"


def _compared(block: Block) -> list[Field]:
    return [end for pair in block.agreements for end in (pair.first, pair.second)]


def _one_for_each_group(block: Block, sources: Mapping[str, str]) -> list[str]:
    """A step from each group of words that are tied to one another by edges or short distances."""
    ties = [(edge.head, edge.dependent) for edge in block.edges if not edge.any_depth]
    ties += [
        (distance.first, distance.second)
        for distance in block.distances
        if distance.operator == "=" or (distance.operator in ("<", "<=") and 0 <= distance.number <= _SHORT)
    ]
    groups = {name: frozenset([name]) for name in sources}
    for first, second in ties:
        if first in groups and second in groups:
            groups |= dict.fromkeys(merged := groups[first] | groups[second], merged)
    return list({group: sources[name] for name, group in groups.items()}.values())
