"""Path values (Padó & Lapata, equations 10 to 12), as whole numbers over one scale."""

import math
from collections.abc import Iterable
from fractions import Fraction

from dvindex.patterns.templates import Template, fits

VALUES = ("plain", "length", "gram-rel", "gram-rel-length")

# The obliqueness hierarchy, in the labels of the canonical graph and of every built-in scheme.
RANKS = {
    5: "nsubj*|csubj*|subj*|s|sb|sbj",
    4: "obj|obj2|obj:*|dobj|iobj|dative|oa|da|comp:obj*",
    2: "poss|*:poss|*@poss|gen|ag",
    3: "obl|obl:*|nmod:*|prep|case|pobj|pcomp-n|pmod|comp:obl*|udep*",
}


def uses_ranks(value: str) -> bool:
    return value.startswith("gram-rel")


def rank(value: str, relation: str) -> int:
    if not uses_ranks(value):
        return 1
    return next((rank for rank, pattern in RANKS.items() if fits(pattern, relation)), 1)


def path_value(value: str, length: int, highest_rank: int = 1) -> Fraction:
    return Fraction(highest_rank if uses_ranks(value) else 1, length if value.endswith("length") else 1)


def common_scale(values: Iterable[Fraction]) -> int:
    return math.lcm(*(value.denominator for value in values))


def template_scale(templates: Iterable[Template], value: str) -> int:
    return common_scale(template.weight * path_value(value, len(template.steps)) for template in templates)
