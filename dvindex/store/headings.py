"""Plain names for the canonical relations."""

from dvindex.core.sql import chain, quoted, values
from dvindex.core.text import CASES
from dvindex.store.connections import Connection, one

# What a word's dependents are called, and what its heads are called.
HEADINGS = {
    "obj": ("objects", "object of"),
    "nsubj": ("subjects", "subject of"),
    "amod": ("modified by", "modifies"),
    "advmod": ("modified by", "modifies"),
    "compound": ("modified by noun", "modifies noun"),
    "conj": ("and/or", "and/or"),
    "iobj": ("indirect objects", "indirect object of"),
    "poss": ("possessors", "possessor of"),
    "xcomp": ("complements", "complement of"),
    "obl": ("obliques", "oblique of"),
    "nmod": ("noun attributes", "attribute of"),
    "appos": ("in apposition", "in apposition"),
    "ccomp": ("complement clauses", "complement clause of"),
    "relcl": ("relative clauses", "relative clause of"),
    "acl": ("attributive clauses", "attributive clause of"),
    "advcl": ("adverbial clauses", "adverbial clause of"),
    "nummod": ("numbers", "number of"),
    "det": ("determiners", "determiner of"),
    "case": ("prepositions", "preposition of"),
    "aux": ("auxiliaries", "auxiliary of"),
    "cop": ("copulas", "copula of"),
    "mark": ("subordinators", "subordinator of"),
    "cc": ("conjunctions", "conjunction of"),
    "expl": ("expletives", "expletive of"),
    "fixed": ("fixed expressions", "fixed expressions"),
    "dep": ("other dependents", "other heads"),
}
_NAMED = [(label, False, list(names)) for label, names in HEADINGS.items()] + [
    (f"{kind}:{code.lower()}", True, [name, f"{name} of"]) for code, name in CASES.items() for kind in ("obl", "nmod")
]

# A step with the `heading` of each `canonical` label, seen from its head or `upwards` from its dependent. Under
# `both_ways` the two are the same. "with ..." lists what follows the preposition, and "... with" what goes before it.
HEADING_STEP = {
    "headings": f"""
        SELECT canonical, by_case, upwards, names[1 + upwards::INT] AS heading, names[1] = names[2] AS both_ways
        FROM (
            SELECT
                canonical, by_case, nullif(replace(regexp_extract(canonical, ':(.*)', 1), '_', ' '), '') AS words,
                CASE
                    WHEN own IS NOT NULL THEN own
                    WHEN words IS NOT NULL THEN [words || ' ...', '... ' || words]
                    ELSE {quoted(HEADINGS["dep"])}
                END AS names
            FROM (SELECT DISTINCT canonical, by_case FROM dv_links WHERE in_sketch)
            LEFT JOIN ({values(_NAMED)}) AS named(canonical, by_case, own) USING (canonical, by_case)
        ), (VALUES (false), (true)) AS directions(upwards)"""
}


def heading_test(connection: Connection, relation: str) -> str | None:
    """A condition on `headings` for a heading, or a canonical label with or without its < or >. None if none fits."""
    typed = quoted(relation.strip().lower().replace("…", "..."))
    test = f"{typed} IN (heading, canonical, if(upwards, '<', '>') || canonical)"
    return test if one(connection, chain(HEADING_STEP, f"SELECT 1 FROM headings WHERE {test} LIMIT 1")) else None
