"""From a preset's name and a user's options to a full definition."""

import os
import re
import tomllib
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from dvindex.core.errors import InputError, UsageError, check_choice, parameter
from dvindex.core.text import normalise
from dvindex.core.userfiles import read_text, read_words
from dvindex.counting.definition import (
    BASES,
    GRAPHS,
    MAX_WINDOW,
    TARGETS,
    Counting,
    Definition,
    Weighting,
    names_of,
)
from dvindex.patterns.templates import parse_templates
from dvindex.patterns.values import VALUES, common_scale, path_value, uses_ranks
from dvindex.store.subcorpus import conditions

_MAX_SCALED_VALUE = 10**8  # leaves 64-bit sums room for 10^10 paths
_OF_PARTS = ("beside", "beside_dimensions", "part_weights", "verb_weights")


@cache
def presets() -> dict[str, dict[str, Any]]:
    return tomllib.loads((files("dvindex.counting") / "presets.toml").read_text("utf-8"))


def contexts() -> list[str]:
    return sorted(entry.name.removesuffix(".txt") for entry in (files("dvindex.counting") / "contexts").iterdir())


def context_templates(name: str) -> str:
    """A built-in context's text. `#include NAME` stands for another's, and `$X = ...` names a pattern."""
    check_choice("context", name, [*contexts(), "window:N"])
    text = (files("dvindex.counting") / "contexts" / f"{name}.txt").read_text("utf-8")
    text = re.sub(r"(?m)^#include (.*)", lambda found: context_templates(found[1]), text)
    patterns = dict(re.findall(r"(?m)^\$(\w+) = (\S+)", text))
    return re.sub(r"\$(\w+)", lambda found: patterns[found[1]], re.sub(r"(?m)^\$\w+ = .*\n", "", text))


def weighting_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, with a stop word file read."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        check_choice("option", name, names_of(Weighting))
    if "stop_words" in given:
        given["stop_words"] = sorted({normalise(word, keep_case=True) for word in read_words(given["stop_words"])})
    return given


def define(preset: str | None = None, **options: Any) -> Definition:
    """A preset under the options that override it. A context with no preset starts from plain counts."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        check_choice("option", name, ["context", "beside", *names_of(Counting), *names_of(Weighting)])
    own_context = {"context", "templates"} & given.keys()
    if len(own_context) == 2:
        raise UsageError(f"Give {parameter('context')} or {parameter('templates')}, not both.")
    if preset is None and not own_context:
        preset = "default"
    if preset is not None:
        check_choice("preset", preset, presets())
    base = presets()[preset] if preset else {}
    weights = {name: given.pop(name) for name in names_of(Weighting) if name in given}
    if own_context:
        base = {name: value for name, value in base.items() if name not in ("context", "graph", "implied")}
    if own_context or "beside" in given:
        base = {name: value for name, value in base.items() if name not in _OF_PARTS}
    weighting = Weighting().overridden(base).overridden(weighting_options(weights))
    chosen = base | given
    counting = _counting(chosen)
    shared = {name: chosen[name] for name in ("targets", "keep_case", "split_particles", "where") if name in chosen}
    inherited = {"graph": counting.graph, "implied": counting.implied}
    beside = tuple(_counting(inherited | part | shared) for part in chosen.get("beside", ()))
    if given.get("implied") and not counting.implied:
        raise UsageError(
            f"{parameter('implied', True)} adds edges to the canonical graph, which this space does not walk."
        )
    if len({part.key for part in (counting, *beside)}) <= len(beside):
        raise UsageError("The parts of a joined space must differ.")
    return Definition(counting, weighting, chosen.get("context", "templates"), preset, beside)


def _counting(options: dict[str, Any]) -> Counting:
    context = options.get("context", "")
    filled: dict[str, Any] = {"graph": "parsed", "where": conditions(options.get("where", ()))}
    if context.startswith("window"):
        width = context.removeprefix("window:")
        if not (width.isdecimal() and 1 <= int(width) <= MAX_WINDOW):
            raise UsageError(f"Write window:N, with N from 1 to {MAX_WINDOW}, not {context!r}.")
        filled["window"] = int(width)
    elif context or "templates" not in options:
        filled["templates"] = context_templates(context)
        filled["graph"] = "parsed" if context.startswith("minipar") else "canonical"
    else:
        filled["templates"] = _user_templates(options["templates"])
    counting = Counting.from_dict(options | filled)
    counting = replace(counting, graph=options.get("graph", counting.graph))
    if counting.window or counting.graph != "canonical":
        counting = replace(counting, implied=False)
    for name, choices in {"graph": GRAPHS, "value": VALUES, "basis": BASES, "targets": TARGETS}.items():
        check_choice(name, getattr(counting, name), choices)
    if counting.window and (uses_ranks(counting.value) or counting.basis == "path-word"):
        raise UsageError(
            "A window has no dependency paths, so the gram-rel values and the path-word basis do not apply."
        )
    if counting.window > 16 and counting.value == "length":
        raise UsageError(f"{parameter('value', 'length')} is exact only for windows of up to 16 words.")
    if context and counting.templates and counting.graph != filled["graph"]:
        raise UsageError(f"The context {context} is written for {parameter('graph', filled['graph'])}.")
    if counting.templates:
        templates = parse_templates(counting.templates)
        values = [template.weight * path_value(counting.value, len(template.steps)) for template in templates]
        if common_scale(values) * max(values) > _MAX_SCALED_VALUE:
            raise UsageError("These weights have too many digits to be counted exactly. Round them.")
    return counting


def _user_templates(templates: Any) -> str:
    """A file's text, or the templates themselves."""
    if isinstance(templates, str) and templates.count(":") > 1 and not os.path.exists(templates):
        templates = [templates]
    path = None if isinstance(templates, list | tuple) else str(templates)
    text = "\n".join(templates) if path is None else read_text(path)
    try:
        parse_templates(text)
    except InputError as error:
        raise InputError(error.cause, error.line, path) from None
    return text
