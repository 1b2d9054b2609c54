"""What a space is: how it is counted, and how its counts become vectors."""

import json
import math
import re
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from dvindex.core.errors import UsageError, check_choice, parameter
from dvindex.core.measures import MEASURES
from dvindex.core.similarities import SIMILARITIES
lazy from dvindex.patterns.templates import parse_templates
lazy from dvindex.patterns.values import common_scale, path_value, template_scale
lazy from dvindex.store.graphs import GraphView

GRAPHS = ("canonical", "parsed")
BASES = ("word", "word-pos", "pos", "relation", "relation-word", "path-word")
TARGETS = ("lemma-pos", "lemma", "form")
MAX_WINDOW = 100
MAX_SVD = 5_000
_BY_PART = ("part_weights", "verb_weights")
_SVD_DEFAULTS = {"svd_exponent": 1.0, "svd_skip": 0, "svd_row_weight": 0.0, "part_weights": (), "verb_weights": ()}


@dataclass(frozen=True)
class Counting:
    """Everything that decides the counts. `templates` is their text, so a changed preset alters no space."""

    templates: str = ""
    window: int = 0
    graph: str = "canonical"
    value: str = "plain"
    basis: str = "word"
    targets: str = "lemma-pos"
    keep_case: bool = False
    split_particles: bool = False
    content_words: bool = False
    where: tuple[str, ...] = ()
    implied: bool = False

    @property
    def key(self) -> str:
        """Equal for countings that give equal counts, comments and blank lines aside."""
        lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in self.templates.split("\n"))
        return json.dumps(asdict(replace(self, templates="\n".join(filter(None, lines)))), sort_keys=True)

    def without_value(self) -> Counting:
        """Equal for countings that find the same paths."""
        return replace(self, value="plain")

    @property
    def joins_particles(self) -> bool:
        return self.graph == "canonical" and not self.split_particles and self.targets != "form"

    @property
    def has_relations(self) -> bool:
        return self.basis in ("relation", "relation-word", "path-word")

    @property
    def view(self) -> GraphView:
        canonical, forms = self.graph == "canonical", self.targets == "form"
        return GraphView(canonical, forms, self.joins_particles, self.keep_case, self.implied)

    @property
    def scale(self) -> int:
        """What makes every path's value a whole number."""
        if self.window:
            return common_scale(path_value(self.value, distance) for distance in range(1, self.window + 1))
        return template_scale(parse_templates(self.templates), self.value)

    @classmethod
    def from_dict(cls, options: dict[str, Any]) -> Counting:
        return cls(**_own(cls, options))


@dataclass(frozen=True)
class Weighting:
    """Everything that shapes the vectors. It never changes counts or marginals, so a query may override it."""

    association: str = "positive-g2"
    smoothing: float = 1.0
    shift: float = 1.0
    similarity: str = "cosine"
    dimensions: int = 0
    beside_dimensions: int = 0  # in place of `dimensions`, for the further parts of a joined space
    min_count: int | None = None
    stop_words: tuple[str, ...] = ()
    svd: int = 0
    svd_exponent: float = 1.0
    svd_skip: int = 0
    svd_row_weight: float = 0.0
    part_weights: tuple[float, ...] = ()  # with them, the parts of a joined space are reduced apart
    verb_weights: tuple[float, ...] = ()  # of further dimensions, from each part's verbs alone

    def __post_init__(self) -> None:
        check_choice("association", self.association, MEASURES)
        check_choice("similarity", self.similarity, SIMILARITIES)
        ranges = {
            "smoothing": (0.01, 1), "shift": (0.001, 1e6), "dimensions": (0, 2**31 - 1), "min_count": (0, 2**31 - 1),
            "svd": (0, MAX_SVD), "svd_exponent": (-1, 2), "svd_skip": (0, MAX_SVD), "svd_row_weight": (0, 2),
            "beside_dimensions": (0, 2**31 - 1),
        }  # fmt: skip
        for name, (low, high) in ranges.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | float) and low <= value <= high):
                raise UsageError(f"{parameter(name)} must be between {low:,} and {high:,}, not {value!r}.")
        for name in _BY_PART:
            weights = getattr(self, name)
            if not (isinstance(weights, tuple) and all(isinstance(w, int | float) and 0 <= w <= 100 for w in weights)):
                raise UsageError(f"{parameter(name)} takes a list of numbers from 0 to 100.")
        if self.part_weights and not any(self.part_weights):
            raise UsageError(f"{parameter('part_weights')} needs a number above 0.")
        self._check_combination()

    def _check_combination(self) -> None:
        measure, similarity = MEASURES[self.association], SIMILARITIES[self.similarity]
        svd, use_cosine = parameter("svd", "N"), f"Use {parameter('similarity', 'cosine')}."
        if (self.smoothing, self.shift) != (1, 1) and not measure.takes_smoothing:
            smoothed = " and ".join(name for name, other in MEASURES.items() if other.takes_smoothing)
            raise UsageError(
                f"{parameter('smoothing')} and {parameter('shift')} belong to {smoothed}, not to {self.association}."
            )
        if similarity.needs_non_negative and measure.signed:
            raise UsageError(
                f"{self.similarity} needs weights that are never negative, and {self.association} can be. "
                "Try ppmi or frequency."
            )
        if self.svd and not similarity.dense:
            raise UsageError(f"{self.similarity} needs sparse vectors, and {svd} makes dense ones. {use_cosine}")
        if not self.svd and not similarity.sparse:
            raise UsageError(f"{self.similarity} needs {svd}. {use_cosine}")
        for name, default in _SVD_DEFAULTS.items():
            if not self.svd and getattr(self, name) != default:
                raise UsageError(f"{parameter(name)} needs {svd}.")
        if 0 < self.svd <= self.svd_skip:
            raise UsageError(f"{parameter('svd_skip')} must be less than {parameter('svd')}, or no dimension is left.")

    def overridden(self, options: dict[str, Any]) -> Weighting:
        """Options that belong to an overridden choice go with it, unless they are given too."""
        dropped: dict[str, Any] = {}
        if options.get("association", self.association) != self.association:
            dropped |= {"smoothing": 1.0, "shift": 1.0}
        if options.get("svd") == 0:
            dropped |= _SVD_DEFAULTS
            if not SIMILARITIES[self.similarity].sparse:
                dropped["similarity"] = "cosine"
        return replace(self, **dropped | _own(Weighting, options))

    def threshold(self, tokens: int) -> int:
        """The fewest tokens that a word needs: by default 1 for a small treebank and 10 for 20 million words."""
        return max(1, round(math.pow(tokens, 0.4) / 85) if self.min_count is None else self.min_count)


@dataclass(frozen=True)
class Definition:
    counting: Counting
    weighting: Weighting
    context: str  # the name under which the templates or the window were chosen
    preset: str | None = None
    beside: tuple[Counting, ...] = ()  # further countings, whose columns stand beside the first's

    def __post_init__(self) -> None:
        association = self.weighting.association
        if MEASURES[association].needs_relation and self.counting.basis in ("word", "word-pos", "pos"):
            raise UsageError(f"{association} is conditioned on the relation, and this basis has none. Use pmi.")
        for name in _BY_PART:
            if len(getattr(self.weighting, name)) not in (0, len(self.parts)):
                raise UsageError(f"{parameter(name)} needs one number for each of {len(self.parts)} parts.")

    @property
    def parts(self) -> tuple[Counting, ...]:
        return (self.counting, *self.beside)

    def prefix(self, part: int) -> str:
        """What sets a part's basis elements apart from the other parts'."""
        return f"{part + 1}|" if self.beside else ""

    def to_dict(self) -> dict[str, Any]:
        named = {"preset": self.preset, "context": self.context}
        return (
            named | asdict(self.counting) | asdict(self.weighting) | {"beside": [asdict(part) for part in self.beside]}
        )

    @classmethod
    def from_json(cls, text: str) -> Definition:
        stored = json.loads(text)
        beside = tuple(map(Counting.from_dict, stored["beside"]))
        return cls(
            Counting.from_dict(stored),
            Weighting(**_own(Weighting, stored)),
            stored["context"],
            stored["preset"],
            beside,
        )


def names_of(kind: type) -> list[str]:
    return [field.name for field in fields(kind)]


def _own(kind: type, options: dict[str, Any]) -> dict[str, Any]:
    chosen = {name: options[name] for name in names_of(kind) if name in options}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in chosen.items()}
