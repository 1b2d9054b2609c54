"""What a search pattern asks for, in whichever notation it was written: words, and constraints on them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

MOST_CHARACTERS = 20_000
MOST_WORDS = 20  # in a tree with all its items, or in one way of matching a sequence
MOST_CLAUSES = 100
MOST_NESTING = 20
MOST_VARIANTS = 64
LONGEST_SENTENCE = 32_767

ALIASES = {"word": "form", "pos": "upos", "tag": "xpos"}
# Any other attribute of a word is a feature. The last two are the lemma and the form in lower case.
WORD_ATTRIBUTES = ("form", "lemma", "upos", "xpos", "lemma_lc", "form_lc")
# Only phrases can ask for these.
MULTIWORD = "#multiword_lc"  # the token that a word is part of, such as *del* for *de* and *el*
SPACE_AFTER = "#space_after"
UNPOINTED = {"form_lc": "#unpointed_form", "lemma_lc": "#unpointed_lemma"}  # without Hebrew and Arabic vowel marks


class Mistake(Exception):
    """A fault at an offset in the pattern. Whoever has the text turns it into a `PatternError`."""

    def __init__(self, cause: str, place: int | None = 0) -> None:
        self.cause, self.place = cause, place or 0


@dataclass(frozen=True)
class Equals:
    """An attribute that a word lacks has the value ''."""

    attribute: str
    value: str
    place: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Matches:
    attribute: str
    value: str  # a regular expression, for the whole text
    place: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Not:
    part: Test


@dataclass(frozen=True)
class AllOf:
    parts: tuple[Test, ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple[Test, ...]


type Leaf = Equals | Matches
type Test = Leaf | Not | AllOf | AnyOf
ANYTHING = AllOf(())


def all_of(*tests: Test) -> Test:
    parts = tuple(part for test in tests for part in (test.parts if isinstance(test, AllOf) else [test]))
    return parts[0] if len(parts) == 1 else AllOf(parts)


def any_of(*tests: Test) -> Test:
    return tests[0] if len(tests) == 1 else AnyOf(tests)


def leaves(test: Test) -> Iterator[Leaf]:
    if isinstance(test, Equals | Matches):
        yield test
    else:
        for part in [test.part] if isinstance(test, Not) else test.parts:
            yield from leaves(part)


@dataclass(frozen=True)
class Edge:
    """An end that is None binds nothing. The label's attributes are `label` and its parts: 1, 2 and `deep`."""

    head: str | None
    dependent: str | None
    label: Test = ANYTHING
    name: str | None = None
    any_depth: bool = False


@dataclass(frozen=True)
class Distance:
    """Compares the second word's position, less the first's, with a number."""

    first: str
    second: str
    operator: str
    number: int
    absolute: bool = False


@dataclass(frozen=True)
class Field:
    """An attribute of a named word, or the `label` of a named edge."""

    name: str
    attribute: str
    place: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Agreement:
    """Both values must be there."""

    first: Field
    second: Field
    equal: bool


@dataclass
class Block:
    """Each binding of its words that meets every constraint is a match. Different names are different words."""

    words: dict[str, Test] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    distances: list[Distance] = field(default_factory=list)
    agreements: list[Agreement] = field(default_factory=list)
    labels: list[tuple[str, Test]] = field(default_factory=list)  # tests on named edges
    metadata: list[Test] = field(default_factory=list)  # the attributes of one test are all the same key
    required: list[Block] = field(default_factory=list)
    forbidden: list[Block] = field(default_factory=list)

    def constrain(self, name: str, test: Test = ANYTHING) -> None:
        self.words[name] = all_of(self.words.get(name, ANYTHING), test)


@dataclass(frozen=True)
class Pattern:
    """A tree has one variant. A sequence has one for each choice of its optional parts, with the words in order."""

    text: str
    variants: tuple[Block, ...]
    names: tuple[str, ...]  # the words that the user named
    is_sequence: bool = False
    divided: tuple[int, ...] = ()  # the places of a phrase's words that the corpus may have as several tokens

    @property
    def edge_names(self) -> list[str]:
        return [edge.name for edge in self.variants[0].edges if edge.name]

    @property
    def blocks(self) -> list[Block]:
        return [block for variant in self.variants for block in (variant, *variant.required, *variant.forbidden)]

    @property
    def is_rigid(self) -> bool:
        """Whether it is a sequence of just so many words."""
        first, *others = self.variants
        adjacent = all(distance.operator == "=" for distance in first.distances)
        return self.is_sequence and not others and adjacent and _width(first) == len(first.words)


def _width(block: Block) -> int:
    return 1 + max((distance.number for distance in block.distances), default=0)
