"""How many tokens of a word, or of its whole class, have each grammatical trait."""

from collections.abc import Sequence
from typing import NamedTuple

from dvindex.core.sql import chain, quoted, values
from dvindex.store.collocations import Node
from dvindex.store.connections import Connection, one
from dvindex.store.graphs import among
from dvindex.store.usage import OWN_TOKENS
from dvindex.store.vocabulary import type_sums

ENOUGH_TOKENS = 250_000  # of a class, for its shares to be right to a fraction of a percent


class EdgeTrait(NamedTuple):
    """A token has it through an edge with this label. Several rows may share a name."""

    name: str
    label: str
    by_case: bool
    upwards: bool
    only_passive: bool = False


class Inflection(NamedTuple):
    """A token has it if its features match one expression, or if it has none and its tag matches the other."""

    name: str
    features: str
    xpos: str = "-"


def own_labels(node: Node) -> list[tuple[str, bool]]:
    query = f"SELECT DISTINCT canonical, by_case FROM dv_links SEMI JOIN {node.edges} USING (link_id) ORDER BY ALL"
    return node.vocabulary.connection.execute(query).fetchall()


def own_counts(node: Node, traits: Sequence[EdgeTrait], inflections: Sequence[Inflection]) -> dict[str, int]:
    """For a node that is `held`."""
    ids, connection = node.tokens.lemma_ids, node.vocabulary.connection
    types = f"SELECT type_id, count(*) AS tokens FROM {OWN_TOKENS} GROUP BY type_id"
    heads = f"{among('head_lemma_id', ids)} AND {node.tokens.test('position + canonical_head')}"
    dependents = f"{among('lemma_id', ids)} AND {node.tokens.test()}"
    return _inflected(connection, inflections, types) | _linked(connection, traits, node.edges, heads, dependents)


def class_size(node: Node, tag: str) -> int:
    query = f"SELECT coalesce(sum(tokens), 0)::BIGINT FROM {node.vocabulary.sums} WHERE lemma_id IN {_members(tag)}"
    return one(node.vocabulary.connection, query)


def class_counts(
    node: Node, tag: str, traits: Sequence[EdgeTrait], inflections: Sequence[Inflection]
) -> dict[str, int]:
    """Of all tokens with this part of speech in the node's corpus. A large class's edges are estimated."""
    connection, scope = node.vocabulary.connection, node.scope
    sums = "FROM dv_type_sums" if scope == "true" else type_sums(scope)
    types = f"FROM ({sums}) SEMI JOIN (FROM dv_types WHERE canonical_pos = {quoted(tag)}) USING (type_id)"
    step = max(1, class_size(node, tag) // ENOUGH_TOKENS)
    if step > 1:
        # Where a source's sample begins depends on its content alone, so any index of it gives the same figures.
        drawn = f"range(first_sentence + (hash(digest) % {step})::BIGINT, first_sentence + sentences, {step})"
        scope += f" AND sentence_id IN (SELECT unnest({drawn}) FROM dv_sources)"
    heads, dependents = (f"{column} IN {_members(tag)} AND {scope}" for column in ("head_lemma_id", "lemma_id"))
    linked = _linked(connection, traits, "dv_edges", heads, dependents)
    return _inflected(connection, inflections, types) | {name: step * tokens for name, tokens in linked.items()}


def _members(tag: str) -> str:
    return f"(SELECT lemma_id FROM dv_lemmas WHERE pos = {quoted(tag)})"


def _inflected(connection: Connection, inflections: Sequence[Inflection], types: str) -> dict[str, int]:
    if not inflections:
        return {}
    query = f"""
        SELECT name, sum(tokens)::BIGINT
        FROM (SELECT features, xpos, sum(tokens) AS tokens FROM ({types}) JOIN dv_types USING (type_id) GROUP BY ALL),
        ({values(inflections)}) AS inflections(name, by_features, by_tag)
        WHERE if(features = '', xpos <> '-' AND regexp_full_match(xpos, by_tag), regexp_matches(features, by_features))
        GROUP BY name"""
    return dict(connection.execute(query).fetchall())


def _linked(
    connection: Connection, traits: Sequence[EdgeTrait], edges: str, heads: str, dependents: str
) -> dict[str, int]:
    """The conditions select the edges whose head is one of the tokens, and those whose dependent is."""
    if not traits:
        return {}
    names = list(dict.fromkeys(trait.name for trait in traits))
    steps = {
        "traits(trait, canonical, by_case, upwards, only_passive)": values(
            (names.index(name), *rest) for name, *rest in traits
        ),
        "links": """
            SELECT link_id, trait, upwards, canonical_head FROM dv_links JOIN traits USING (canonical, by_case)
            WHERE canonical_head <> 0 AND (passive OR NOT only_passive)""",
    }
    # A trait and a token in one number, which is the quickest to make distinct.
    ends = [
        f"""SELECT DISTINCT (sentence_id << 16 | {position}) * {len(names)} + trait AS code
            FROM {edges} JOIN (FROM links WHERE upwards = {upwards}) USING (link_id) WHERE {test}"""
        for upwards, position, test in ((False, "(position + canonical_head)", heads), (True, "position", dependents))
        if any(trait.upwards == upwards for trait in traits)
    ]
    result = f"SELECT code % {len(names)}, count(*) FROM ({' UNION ALL '.join(ends)}) GROUP BY ALL"
    return {names[trait]: tokens for trait, tokens in connection.execute(chain(steps, result)).fetchall()}
