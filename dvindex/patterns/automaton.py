"""All templates as one deterministic automaton, so that overlapping ones count a path once."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dvindex.core.arrays import Array
from dvindex.core.errors import DvindexError
from dvindex.patterns.templates import DOWN, UP, Template, fits, parse_templates
from dvindex.patterns.values import path_value, rank, template_scale

MAX_TRANSITIONS = 2_000_000


class Symbol(NamedTuple):
    """What the automaton can tell about an arc: the steps that it fits, as bits, and its relation's rank."""

    steps: int
    rank: int


class Program:
    """Templates and a path value. Step d of template t is bit d × len(templates) + t."""

    def __init__(self, templates: tuple[Template, ...], value: str) -> None:
        self.templates, self.value = templates, value
        self.scale = template_scale(templates, value)
        self.last_steps = sum(1 << self.bit(number, len(path.steps) - 1) for number, path in enumerate(templates))
        self._patterns: dict[str, dict[str, int]] = {"before": {}, "after": {}, DOWN: {}, UP: {}}
        for number, template in enumerate(templates):
            for depth, step in enumerate(template.steps):
                roles = {"before": step.before, "after": step.after}
                roles |= dict.fromkeys(step.direction or (DOWN, UP), step.relation)
                for role, pattern in roles.items():
                    masks = self._patterns[role]
                    masks[pattern] = masks.get(pattern, 0) | 1 << self.bit(number, depth)
        self._seen: dict[tuple[str, str], int] = {}

    def bit(self, template: int, depth: int) -> int:
        return depth * len(self.templates) + template

    def steps(self, role: str, *labels: str) -> int:
        """The steps whose pattern in this role fits any of the labels."""
        found = 0
        for label in labels:
            if (role, label) not in self._seen:
                self._seen[role, label] = sum(
                    mask for pattern, mask in self._patterns[role].items() if fits(pattern, label)
                )
            found |= self._seen[role, label]
        return found

    def rank(self, relation: str) -> int:
        return rank(self.value, relation)

    def completed(self, steps: int) -> Iterator[Template]:
        """The templates whose last step is among these."""
        steps &= self.last_steps
        while steps:
            lowest = steps & -steps
            yield self.templates[(lowest.bit_length() - 1) % len(self.templates)]
            steps ^= lowest


@lru_cache(maxsize=32)
def compile_templates(text: str, value: str) -> Program:
    return Program(parse_templates(text), value)


class Automaton:
    """State 0 is the start, and -1 is no state. Its alphabet is the symbols that a batch has."""

    def __init__(self, program: Program, symbols: tuple[Symbol, ...]) -> None:
        width = len(program.templates)
        self.states, self.lengths = [Symbol(0, 0)], [0]
        number, table = {self.states[0]: 0}, []
        for state, length in zip(self.states, self.lengths, strict=True):  # both grow as states are found
            open_steps = (state.steps & ~program.last_steps) << width if length else (1 << width) - 1
            row = [-1] * len(symbols)
            for index, symbol in enumerate(symbols if open_steps else ()):
                if open_steps & symbol.steps:
                    following = Symbol(open_steps & symbol.steps, max(state.rank, symbol.rank))
                    row[index] = number.setdefault(following, len(number))
                    if len(number) > len(self.states):
                        self.states.append(following)
                        self.lengths.append(length + 1)
            table.append(row)
            if len(self.states) * len(symbols) > MAX_TRANSITIONS:
                raise DvindexError(
                    f"These templates overlap in too many ways (the limit is {MAX_TRANSITIONS:,} transitions). "
                    "Use fewer wildcards, or split them over several spaces."
                )
        self.next = np.array(table, np.int32).reshape(len(table), len(symbols))
        self.goes_on = np.asarray((self.next >= 0).any(axis=1))
        self.winners = [
            max(program.completed(state.steps), key=lambda path: path.weight, default=None) for state in self.states
        ]
        self.values = self.values_under(program)

    def values_under(self, program: Program) -> Array:
        """Each state's value in a program with the same templates. It may use ranks only if ours does."""
        return np.array(
            [
                int(winner.weight * path_value(program.value, length, state.rank) * program.scale) if winner else 0
                for winner, length, state in zip(self.winners, self.lengths, self.states, strict=True)
            ],
            np.int64,
        )


@lru_cache(maxsize=64)
def automaton_for(program: Program, symbols: tuple[Symbol, ...]) -> Automaton:
    return Automaton(program, symbols)
