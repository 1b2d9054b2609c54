"""Tree patterns, in the notation of Grew."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from lark import Token, Transformer, v_args

from dvindex.patterns.description import (
    ANYTHING,
    MOST_CLAUSES,
    MOST_WORDS,
    Agreement,
    Block,
    Distance,
    Edge,
    Equals,
    Field,
    Matches,
    Mistake,
    Not,
    Pattern,
    Test,
    all_of,
    any_of,
    leaves,
)
from dvindex.patterns.syntax import Grammar

_GRAMMAR = Grammar(
    r"""
    start: item+
    item: ITEM "{" _body "}"
    _body: _clause? | _body _SEPARATOR _clause?
    _clause: word | edge | order | distance | agreement | field
    word: NAME (features ("|" features)*)?
    features: "[" _features? "]"
    _features: feature | _features "," feature
    feature: WORD -> present | "!" WORD -> absent | WORD EQUALITY values
    values: VALUE | WORD | values "|" (VALUE | WORD)
    edge: [NAME ":"] (NAME | END) arrow (NAME | END)
    arrow: ARROW | "-[" label "]->"
    label: values | "^" values -> other_label | part ("," part)* -> parts
    part: "!" WORD -> absent | WORD EQUALITY values -> feature
    order: NAME ORDER NAME
    distance: MEASURE NAME "," NAME ")" COMPARISON NUMBER
    agreement: FIELD EQUALITY FIELD
    field: FIELD EQUALITY values | "!" FIELD -> absent_field

    ITEM: /(pattern|without|with)\b/
    NAME: /[^\W\d]\w*/
    END: "*"
    FIELD.3: /[^\W\d]\w*\.\w+/
    MEASURE.3: /(length|delta)\s*\(/
    WORD: /\w[\w:@$'-]*/
    VALUE.2: /(re)?"(\\.|[^"\\])*"|\/(\\.|[^\/\\])+\/i?|\*/
    ARROW: /->>?/
    ORDER: /<<|>>|<(?!>)|>(?!<)/
    EQUALITY: /=|<>/
    COMPARISON: /<>|[<>]=?|=/
    NUMBER: /-?[0-9]{1,9}/
    _SEPARATOR.2: /;|\n(?=[ \t]*[\w*!])/
    %ignore /\s|%.*/
    """,
    {
        "ITEM": "`pattern`, `with`, `without`",
        "NAME": "a name",
        "FIELD": "an attribute such as X.lemma",
        "MEASURE": "`length(`, `delta(`",
        "WORD": "a word",
        "VALUE": "a quoted value",
        "ARROW": "`->`, `->>`",
        "ORDER": "`<`, `<<`",
        "EQUALITY": "`=`, `<>`",
        "COMPARISON": "a comparison such as `>`",
        "NUMBER": "a number",
        "_SEPARATOR": "`;`",
    },
    {
        r"global\b": "Grew's `global` is",
        r"(commands|rule|package|strat|include|import)\b": "Grew's rewriting rules and `commands` are",
        r"\$": "Grew's non-injective names, such as X$, are",
        r"><": "Grew's crossing edges, `><`, are",
        r"\+": "Grew's concatenation with `+` is",
        r"[<>]=? *-?\d": "Comparing an attribute with a number is",
    },
)
_LABEL_PARTS = ("1", "2", "deep", "label")

type _Values = list[Callable[[str], Test]]  # each makes a test, given the attribute
type _Clause = Callable[[_Item], None]


def _attribute(written: str) -> str:
    """Grew writes Number[psor] as Number__psor."""
    return re.sub(r"__(\w+)$", r"[\1]", str(written))


def _present(attribute: str, place: int) -> Test:
    return Not(Equals(attribute, "", place))


def _from_ocaml(expression: str) -> str:
    r"""Grew's re"…" has \| and \( \) for operators. One that uses none of them is read in the usual way."""
    if not re.search(r"\\[|()]", expression):
        return expression
    swapped = {rf"\{sign}": sign for sign in "|()"} | {sign: rf"\{sign}" for sign in "|(){}"}
    return re.sub(r"\[\^?\]?[^\]]*\]|\\?.", lambda found: swapped.get(found[0], found[0]), expression)


def _value(token: Token, attribute: str) -> Test:
    text, place = str(token), token.start_pos or 0
    if token.type == "WORD":
        return Equals(attribute, text, place)
    if text == "*":
        return _present(attribute, place)
    if text.startswith('"'):
        return Equals(attribute, re.sub(r'\\(["\\])', r"\1", text[1:-1]), place)
    if text.startswith("re"):
        expression = _from_ocaml(text[3:-1])
    else:
        expression = "(?i)" * text.endswith("i") + text.removesuffix("i")[1:-1]
    return all_of(Matches(attribute, expression, place), _present(attribute, place))


def _compared(attribute: str, place: int, operator: str, values: _Values) -> Test:
    test = any_of(*(value(attribute) for value in values))
    return test if operator == "=" else all_of(_present(attribute, place), Not(test))


class _Item:
    """A block in the making. Its conditions may use its own names and those of `pattern`."""

    def __init__(self, outer: Block) -> None:
        self.block, self.outer = Block(), outer

    def is_edge(self, name: str) -> bool:
        return any(edge.name == name for edge in (*self.block.edges, *self.outer.edges))

    def is_word(self, name: str) -> bool:
        return name in self.block.words or name in self.outer.words

    def declare(self, name: Token, test: Test = ANYTHING) -> None:
        if self.is_edge(name) or name == "meta":
            raise Mistake(f"{name} already stands for something else, so it cannot name a word.", name.start_pos)
        self.block.constrain(str(name), test)

    def word(self, name: str, place: int | None) -> str:
        if self.is_edge(name):
            raise Mistake("Grew's conditions on the positions of edges are not supported.", place)
        if not self.is_word(name):
            raise Mistake(f"No word is called {name}. Declare it with `{name} []` or in an edge.", place)
        return str(name)

    def field(self, token: Token) -> Field:
        name, attribute = token.split(".")
        if name == "meta":
            raise Mistake("Metadata can only be compared with a value.", token.start_pos)
        if not self.is_edge(name):
            self.word(name, token.start_pos)
        elif attribute != "label":
            raise Mistake(f"An edge has a `label`. Grew's `{attribute}` is not supported.", token.start_pos)
        return Field(name, _attribute(attribute), token.start_pos or 0)

    def test(self, token: Token, make: Callable[[str, int], Test]) -> None:
        place = token.start_pos or 0
        if token.startswith("meta."):
            self.block.metadata.append(make(token.removeprefix("meta."), place))
        elif self.is_edge((field := self.field(token)).name):
            self.block.labels.append((field.name, make("label", place)))
        else:
            self.block.constrain(field.name, make(field.attribute, place))


@v_args(inline=True)
class _Builder(Transformer):
    """A clause becomes a rank and a step. Declarations have rank 0, so a condition may be written before them."""

    def values(self, *parts: Token | _Values) -> _Values:
        return [value for part in parts for value in ([partial(_value, part)] if isinstance(part, Token) else part)]

    def present(self, name: Token) -> Test:
        return _present(_attribute(name), name.start_pos or 0)

    def absent(self, name: Token) -> Test:
        return Equals(_attribute(name), "", name.start_pos or 0)

    def feature(self, name: Token, operator: Token, values: _Values) -> Test:
        return _compared(_attribute(name), name.start_pos or 0, operator, values)

    def features(self, *tests: Test) -> Test:
        return all_of(*tests)

    def label(self, values: _Values) -> Test:
        return _compared("label", 0, "=", values)

    def other_label(self, values: _Values) -> Test:
        return Not(self.label(values))

    def parts(self, *tests: Test) -> Test:
        for leaf in leaves(all_of(*tests)):
            if leaf.attribute not in _LABEL_PARTS:
                raise Mistake(f"A label has the parts 1, 2 and deep. `{leaf.attribute}` is not supported.", leaf.place)
        return all_of(*tests)

    def arrow(self, label: Token | Test) -> Edge:
        return Edge(None, None, any_depth=label == "->>") if isinstance(label, Token) else Edge(None, None, label)

    def word(self, name: Token, *choices: Test) -> tuple[int, _Clause]:
        if name.startswith("is_") and not choices:
            raise Mistake(f"Grew's `{name}` is not supported.", name.start_pos)
        return 0, lambda item: item.declare(name, any_of(*choices) if choices else ANYTHING)

    def edge(self, name: Token | None, head: Token, arrow: Edge, dependent: Token) -> tuple[int, _Clause]:
        named = [end for end in (head, dependent) if end != "*"]
        if not named or len(named) < 2 and (name or arrow.any_depth):
            raise Mistake(f"This edge needs a name at {'both ends' if named else 'one end'}.", head.start_pos)
        if head == dependent:
            raise Mistake("An edge links two different words.", dependent.start_pos)

        def add(item: _Item) -> None:
            for end in named:
                item.declare(end)
            if name and arrow.any_depth:
                raise Mistake("`->>` may be several edges, so it cannot have a name.", name.start_pos)
            if name and (item.is_edge(name) or item.is_word(name) or name == "meta"):
                raise Mistake(f"{name} already stands for something else, so it cannot name an edge.", name.start_pos)
            above, below = (None if end == "*" else str(end) for end in (head, dependent))
            item.block.edges.append(replace(arrow, head=above, dependent=below, name=str(name) if name else None))

        return 0, add

    def order(self, first: Token, sign: Token, second: Token) -> tuple[int, _Clause]:
        before, after = (first, second) if "<" in sign else (second, first)
        return self.distance("delta", before, after, "=" if len(sign) == 1 else ">=", "1")

    def distance(self, measure: str, first: Token, second: Token, sign: str, number: str) -> tuple[int, _Clause]:
        def add(item: _Item) -> None:
            one, other = (item.word(name, name.start_pos) for name in (first, second))
            item.block.distances.append(Distance(one, other, str(sign), int(number), measure.startswith("length")))

        return 1, add

    def agreement(self, first: Token, sign: Token, second: Token) -> tuple[int, _Clause]:
        return 1, lambda item: item.block.agreements.append(
            Agreement(item.field(first), item.field(second), sign == "=")
        )

    def field(self, field: Token, sign: Token, values: _Values) -> tuple[int, _Clause]:
        return 1, lambda item: item.test(field, partial(_compared, operator=sign, values=values))

    def absent_field(self, field: Token) -> tuple[int, _Clause]:
        return 1, lambda item: item.test(field, lambda attribute, place: Equals(attribute, "", place))

    def item(self, kind: Token, *clauses: tuple[int, _Clause]) -> tuple[Token, tuple[tuple[int, _Clause], ...]]:
        return kind, clauses

    def start(self, *items: tuple[Token, tuple[tuple[int, _Clause], ...]]) -> Block:
        if sum(1 + len(clauses) for _, clauses in items) > MOST_CLAUSES:
            raise Mistake(f"A pattern may have {MOST_CLAUSES} items and clauses at most.")
        main = _block((clause for kind, clauses in items if kind == "pattern" for clause in clauses), Block())
        if not main.words:
            raise Mistake("There must be a `pattern` with a word in it, as in: pattern { X [lemma=go] }")
        main.required, main.forbidden = (
            [_block(clauses, main) for kind, clauses in items if kind == wanted] for wanted in ("with", "without")
        )
        further = sum(len(block.words.keys() - main.words.keys()) for block in (*main.required, *main.forbidden))
        if len(main.words) + further > MOST_WORDS:
            raise Mistake(f"A pattern may have {MOST_WORDS} words at most.")
        return main


def _block(clauses: Iterable[tuple[int, _Clause]], outer: Block) -> Block:
    item = _Item(outer)
    for _, add in sorted(clauses, key=lambda clause: clause[0]):
        add(item)
    return item.block


def read_tree(text: str) -> Pattern:
    main = _GRAMMAR.read(text, _Builder())
    return Pattern(text, (main,), tuple(main.words))
