"""The automaton as one recursive query."""

import numpy as np

from dvindex.patterns.automaton import Automaton


def walk_query(automaton: Automaton, with_arcs: bool = False) -> str:
    """SQL for every matching path of two or more steps. It holds numbers only, never a user's text."""
    longest = max(2, *automaton.lengths)
    states, symbols = np.nonzero(automaton.next[1:] >= 0)
    rows = [
        f"({state}, {symbol}, {following}, {str(bool(automaton.goes_on[following])).lower()})"
        for state, symbol, following in zip(states + 1, symbols, automaton.next[states + 1, symbols], strict=True)
    ]
    transitions = ",\n        ".join(", ".join(rows[i : i + 5]) for i in range(0, len(rows), 5)) or "(0, 0, 0, false)"
    # The words between the start and the end, latest first: a path never visits one twice.
    between = [f"back{i}" for i in range(1, longest - 1)]
    arcs = [f"arc{i}" for i in range(longest if with_arcs else 0)]
    columns = ["start", "word", "state", "goes_on", *between, *arcs]
    first = [
        "source",
        "target",
        "state",
        "true",
        *["-1"] * len(between),
        *["arc", *["-1"] * longest][: len(arcs)],
    ]
    further = ["walk.start", "arcs.target", "transitions.following", "transitions.goes_on"]
    further += [f"walk.{name}" for name in ["word", *between][: len(between)]]
    further += ["arcs.arc", *(f"walk.{name}" for name in arcs)][: len(arcs)]
    accepting = np.flatnonzero((automaton.values > 0) & (np.array(automaton.lengths) > 1))
    unvisited = "".join(f" AND arcs.target <> walk.{name}" for name in ["start", *between])
    return f"""\
-- Words are numbered through a batch, and an arc is an edge in one direction.
--   first_arcs(arc, source, target, state): the arcs that begin a longer template
--   arcs(arc, source, target, symbol): the arcs that continue one
-- A path of one step needs no walk: it is an arc whose first state has a value.
WITH RECURSIVE
    transitions(state, symbol, following, goes_on) AS (VALUES
        {transitions}
    ),
    walk({", ".join(columns)}) AS (
        SELECT {", ".join(first)}
        FROM first_arcs
        UNION ALL
        SELECT {", ".join(further)}
        FROM walk
        JOIN arcs ON arcs.source = walk.word
        JOIN transitions ON transitions.state = walk.state AND transitions.symbol = arcs.symbol
        WHERE walk.goes_on{unvisited}
    )
SELECT {", ".join(["start", "word", "state", *arcs])}
FROM walk
WHERE state IN ({", ".join(map(str, accepting)) or "-1"})"""
