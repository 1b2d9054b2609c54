"""Turning sequences, whose words may repeat or be missing, into words and the distances between them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from dvindex.patterns.description import (
    ANYTHING,
    LONGEST_SENTENCE,
    MOST_VARIANTS,
    MOST_WORDS,
    Block,
    Distance,
    Mistake,
    Not,
    Pattern,
    Test,
)


@dataclass(frozen=True)
class Run:
    """Adjacent words that all pass one test. A name stands for the first of them."""

    test: Test
    name: str | None = None
    least: int = 1
    most: int = 1


def sequence_of(text: str, ways: Iterable[Sequence[Run]], names: Sequence[str] = ()) -> Pattern:
    variants = list(islice((runs for way in ways for runs in _without_options(way)), MOST_VARIANTS + 1))
    if len(variants) > MOST_VARIANTS:
        raise Mistake(f"The optional parts and alternatives may combine in {MOST_VARIANTS} ways at most.")
    if () in variants:
        raise Mistake("Every word of this pattern is optional. At least one must be there.")
    return Pattern(text, tuple(map(_block, dict.fromkeys(variants))), tuple(names), is_sequence=True)


def _without_options(way: Sequence[Run]) -> Iterator[tuple[Run, ...]]:
    """The shortest match never has more at its end than it must."""
    runs = list(way)
    while runs and not runs[-1].least:
        runs.pop()
    if runs:
        runs[-1] = replace(runs[-1], most=runs[-1].least)
    choices: list[list[list[Run]]] = []
    for number, run in enumerate(runs):
        before = runs[number - 1] if number else None
        is_distance = before and before.least == before.most == 1 and _is_gap(run)
        choices.append([[run]] if run.least or is_distance else [[], [replace(run, least=1)]])
    for chosen in product(*choices):
        yield tuple(run for part in chosen for run in part)


def _is_gap(run: Run) -> bool:
    return run.test == ANYTHING and not run.name and run.least < run.most


def _block(runs: Sequence[Run]) -> Block:
    """A run of varying length is its first word, a distance to the next run, and no word between that fails."""
    block, steps = Block(), list[Run]()
    if sum(run.least if run.least == run.most else 1 for run in runs) > MOST_WORDS:
        raise Mistake(f"A pattern may have {MOST_WORDS} words at most.")
    for run in runs:
        if run.least == run.most:
            steps += [Run(run.test, None if number else run.name) for number in range(run.least)]
        else:
            steps.append(run)
    # Each distance is measured from the last word whose own distance varies, so that any two words can be joined.
    anchor, previous, least, most, may_skip = "", "", 0, 0, False
    between: Test = ANYTHING
    for number, step in enumerate(steps):
        if may_skip and _is_gap(step):
            least, most, may_skip = least + step.least, most + step.most, False
            continue
        name = step.name or f"#{number + 1}"
        block.words[name] = step.test
        if anchor and least == most:
            block.distances.append(Distance(anchor, name, "=", least))
        elif anchor:
            block.distances.append(Distance(anchor, name, ">=", least))
            block.distances += [Distance(anchor, name, "<=", most)] * (most < LONGEST_SENTENCE)
        if between != ANYTHING:
            inside = [Distance(previous, "#between", ">=", 1), Distance("#between", name, ">=", 1)]
            block.forbidden.append(Block({"#between": Not(between)}, distances=inside))
        if not anchor or least != most:
            anchor, least, most = name, 0, 0
        least, most, previous, may_skip = least + step.least, most + step.most, name, step.most == 1
        between = ANYTHING if may_skip else step.test
    return block
