"""Writing SQL that a person can read and run."""

from collections.abc import Iterable, Mapping
from textwrap import dedent, indent


def quoted(value: object) -> str:
    """A value as an SQL literal. All text that goes into a query other than as a parameter goes through here."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(quoted, value))}]"
    if value is None or isinstance(value, int | float):
        return "NULL" if value is None else str(value).lower()
    text = "'" + str(value).replace("'", "''") + "'"
    # Control characters are spelt out, so that laying a query out or printing it cannot change a value.
    spelt = "".join(letter if letter.isprintable() else f"' || chr({ord(letter)}) || '" for letter in text)
    return text if spelt == text else f"({spelt})"


def values(rows: Iterable[Iterable[object]]) -> str:
    return "VALUES\n" + ",\n".join(f"    ({', '.join(map(quoted, row))})" for row in rows)


def chain(steps: Mapping[str, str], result: str) -> str:
    """A query as a chain of named CTEs."""
    bodies = (f"{name} AS (\n{indent(dedent(body).strip(), '    ')}\n)" for name, body in steps.items())
    return f"WITH RECURSIVE\n{',\n'.join(bodies)}\n{dedent(result).strip()}"
