"""How many tokens of a word, or of its whole class, have each grammatical trait."""

from collections.abc import Sequence
from typing import NamedTuple

from dvindex.core.sql import chain, quoted, values
from dvindex.store.collocations import Node
from dvindex.store.connections import Connection, one
from dvindex.store.graphs import having_id
from dvindex.store.headings import HEADING_STEP
from dvindex.store.hits import HitsWithin, token_hits
from dvindex.store.usage import OWN_TOKENS
from dvindex.store.vocabulary import type_sums

ENOUGH_TOKENS = 250_000  # of a class, for its shares to be right to a fraction of a percent
_FITS = "if(features = '', xpos <> '-' AND regexp_full_match(xpos, {tag}), regexp_matches(features, {features}))"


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


def own_labels(node: Node) -> list[tuple[str, bool, str]]:
    """The labels of a node's table of edges, whether each names a case, and its heading as seen from the head."""
    own = f"SELECT canonical, by_case FROM dv_links SEMI JOIN {node.edges} USING (link_id)"
    query = f"""
        SELECT canonical, by_case, heading FROM headings SEMI JOIN ({own}) USING (canonical, by_case)
        WHERE NOT upwards ORDER BY ALL"""
    return node.vocabulary.connection.execute(chain(HEADING_STEP, query)).fetchall()


def own_counts(node: Node, traits: Sequence[EdgeTrait], inflections: Sequence[Inflection]) -> dict[str, int]:
    """For a node that is `held`."""
    connection = node.vocabulary.connection
    types = f"SELECT type_id, count(*) AS tokens FROM {OWN_TOKENS} GROUP BY type_id"
    return _inflected(connection, inflections, types) | _linked(connection, traits, node.edges, *_own_ends(node))


def _own_ends(node: Node) -> tuple[str, str]:
    """Conditions for the edges whose head is one of the node's tokens, and for those whose dependent is."""
    ids, tokens = node.tokens.lemma_ids, node.tokens
    heads = f"{having_id('head_lemma_id', ids)} AND {tokens.test('position + canonical_head')}"
    return heads, f"{having_id('lemma_id', ids)} AND {tokens.test()}"


def trait_hits(node: Node, trait: Inflection | Sequence[EdgeTrait], lacking: bool) -> HitsWithin:
    """The node's tokens that have one trait, or those `lacking` it."""

    def hits(scope: str) -> str:
        if isinstance(trait, Inflection):
            fits = _FITS.format(features=quoted(trait.features), tag=quoted(trait.xpos))
            test = f"type_id IN (SELECT type_id FROM dv_types WHERE {fits})"
        else:
            heads, dependents = (f"{end} AND {scope}" for end in _own_ends(node))
            test = f"(sentence_id << 16 | position) IN ({_marked(trait, node.edges, heads, dependents)})"
        return token_hits(f"{node.tokens.query(scope)} AND {'NOT ' * lacking}({test})")

    return hits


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
        WHERE {_FITS.format(features="by_features", tag="by_tag")}
        GROUP BY name"""
    return dict(connection.execute(query).fetchall())


def _linked(
    connection: Connection, traits: Sequence[EdgeTrait], edges: str, heads: str, dependents: str
) -> dict[str, int]:
    """The conditions select the edges whose head is one of the tokens, and those whose dependent is."""
    if not traits:
        return {}
    names = list(dict.fromkeys(trait.name for trait in traits))
    query = f"SELECT code % {len(names)}, count(*) FROM ({_marked(traits, edges, heads, dependents)}) GROUP BY ALL"
    return {names[trait]: tokens for trait, tokens in connection.execute(query).fetchall()}


def _marked(traits: Sequence[EdgeTrait], edges: str, heads: str, dependents: str) -> str:
    """A query for a `code` for each token with each of its traits. For one trait, that is the token's place."""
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
    return chain(steps, " UNION ALL ".join(ends))
