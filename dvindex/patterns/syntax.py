"""Running a grammar, and saying what it expected where it stops."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lark import Lark, Transformer, UnexpectedInput, UnexpectedToken
from lark.exceptions import VisitError

from dvindex.patterns.description import MOST_NESTING, Mistake


@dataclass(frozen=True)
class Grammar:
    rules: str
    terminals: Mapping[str, str]  # what to call those that are not plain text
    unsupported: Mapping[str, str]  # an expression for what may stand where parsing stops, and its name

    @cached_property
    def _parser(self) -> Lark:
        return Lark(self.rules, parser="lalr")

    def read(self, text: str, builder: Transformer) -> Any:
        parser = self._parser.parse_interactive(text)
        try:
            depth = 0
            for token in parser.iter_parse():
                depth += (token == "(") - (token == ")")
                if depth > MOST_NESTING:
                    raise Mistake(f"Brackets may be nested {MOST_NESTING} deep at most.", token.start_pos)
            return builder.transform(parser.feed_eof())
        except UnexpectedInput as error:
            at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
            place = len(text.rstrip()) if at_end else error.pos_in_stream or 0
            raise Mistake(self._complaint(text[place:], parser.accepts()), place) from None
        except VisitError as error:
            raise error.orig_exc from None

    def _complaint(self, rest: str, accepted: set[str]) -> str:
        for expression, name in self.unsupported.items():
            if re.match(expression, rest):
                return f"{name} not supported."
        if rest.startswith('"') and rest.count('"') == 1:
            return "This quotation mark is never closed."
        called = {"$END": "the end of the pattern", **self.terminals}
        names = {called.get(name) or f"`{self._parser.get_terminal(name).pattern.value}`" for name in accepted}
        *others, last = sorted(names)
        found = f"found {rest.split()[0][:20]!r}" if rest.strip() else "the pattern ends"
        return f"Expected {', '.join(others)}{' or ' * bool(others)}{last}, but {found}."
