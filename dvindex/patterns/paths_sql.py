"""Templates or a window as the steps of a query over whole sentences, for any labels that a corpus may have.

They follow the steps `types`, `words` and, for templates, `edges`. The last is `paths`, with each path's `first_type`,
`last_type`, `relation` and `value`.
"""

import re

from dvindex.core.sql import quoted, values
from dvindex.patterns.templates import DOWN, UP, Step, Template, parse_templates
from dvindex.patterns.values import RANKS, path_value, uses_ranks


def _like(pattern: str) -> list[str]:
    """A template's pattern as alternatives for LIKE."""
    return re.sub(r"[%_\\]", r"\\\g<0>", pattern.lower()).replace("*", "%").split("|")


def _fits(label: str, patterns: str) -> str:
    return f"list_bool_or([lower({label}) LIKE pattern ESCAPE '\\' FOR pattern IN {patterns}])"


def window_paths(width: int, value: str, scale: int) -> dict[str, str]:
    distances = [(distance, int(path_value(value, distance) * scale)) for distance in range(1, width + 1)]
    return {
        "offsets(shift, relation, value)": values(
            (sign * distance, f"{arrow}{distance}", worth)
            for sign, arrow in ((-1, UP), (1, DOWN))
            for distance, worth in distances
        ),
        "placed": """
            SELECT sentence_id, type_id, row_number() OVER (PARTITION BY sentence_id ORDER BY position) AS place
            FROM words JOIN types USING (type_id) WHERE pos NOT IN ('PUNCT', 'SPACE')""",
        "paths": """
            SELECT first.type_id AS first_type, last.type_id AS last_type, relation, value
            FROM (SELECT *, place + shift AS other_place FROM placed, offsets) AS first
            JOIN placed AS last ON last.sentence_id = first.sentence_id AND last.place = first.other_place""",
    }


def _numbered_steps(templates: list[Template]) -> tuple[dict[tuple[int, Step], int], list[int]]:
    """Templates that begin alike share steps. Returns their numbers by what precedes them, and each template's last."""
    numbers: dict[tuple[int, Step], int] = {}
    lasts = []
    for template in templates:
        number = 0
        for step in template.steps:
            number = numbers.setdefault((number, step), len(numbers) + 1)
        lasts.append(number)
    return numbers, lasts


def template_paths(text: str, value: str, scale: int, with_tags: bool) -> dict[str, str]:
    """`with_tags` puts each step's part of speech into the relation."""
    templates = sorted(parse_templates(text), key=lambda template: -template.weight)
    numbers, lasts = _numbered_steps(templates)
    ranks = "".join(
        f"\n{' ' * 20}WHEN {_fits('relation', quoted(_like(labels)))} THEN {rank}" for rank, labels in RANKS.items()
    )
    label = "arrow || relation || ':' || target.tags[1]" if with_tags else "arrow || relation"
    grouped = "label" if with_tags else "coalesce(label[1] || group_name::VARCHAR, label)"
    return {
        "steps(step, previous, source_tags, arrows, relations, target_tags)": values(
            (number, previous, _like(step.before), step.direction or DOWN + UP, _like(step.relation), _like(step.after))
            for (previous, step), number in numbers.items()
        ),
        "templates(precedence, step, value, group_name)": values(
            (number, last, int(template.weight * path_value(value, len(template.steps)) * scale), template.group)
            for number, (template, last) in enumerate(zip(templates, lasts, strict=True))
        ),
        "classes": "SELECT row_number() OVER (ORDER BY tags) AS class, "
        "tags FROM types WHERE pos <> 'SPACE' GROUP BY tags",
        "classed": "FROM words JOIN (SELECT type_id, class FROM types JOIN classes USING (tags)) USING (type_id)",
        "arcs": f"""
            -- An arc is an edge in one direction: {DOWN} to the dependent, or {UP} to the head.
            SELECT
                e.sentence_id, arrow, relation,
                if(arrow = '{DOWN}', h, d) AS source,
                if(arrow = '{UP}', h, d) AS target
            FROM edges AS e
            JOIN classed AS h ON h.sentence_id = e.sentence_id AND h.position = e.head
            JOIN classed AS d ON d.sentence_id = e.sentence_id AND d.position = e.dependent,
            (VALUES ('{DOWN}'), ('{UP}')) AS arrows(arrow)""",
        "class_fits": f"""
            SELECT step, class, bool_or({_fits("tag", "source_tags")}) AS as_source,
            bool_or({_fits("tag", "target_tags")}) AS as_target
            FROM steps, (SELECT class, unnest(tags) AS tag FROM classes) GROUP BY ALL""",
        "relation_fits": f"""
            SELECT step, previous, arrows, relation, {f"CASE{ranks} ELSE 1 END" if uses_ranks(value) else "1"} AS rank
            FROM steps, (SELECT DISTINCT relation FROM edges) WHERE {_fits("relation", "relations")}""",
        "fits": f"""
            -- The steps that each kind of arc can take.
            SELECT kind.*, r.step, r.previous, r.rank, {label} AS label
            FROM (
                SELECT DISTINCT arrow, relation, source.class AS source_class, target.class AS target_class FROM arcs
            ) AS kind
            JOIN relation_fits AS r USING (relation)
            JOIN class_fits AS s ON s.step = r.step AND s.class = source_class AND s.as_source
            JOIN class_fits AS t ON t.step = r.step AND t.class = target_class AND t.as_target
            JOIN classes AS target ON target.class = target_class
            WHERE contains(r.arrows, arrow)""",
        "moves": """
            SELECT
                sentence_id, source.position AS source, target.position AS target,
                source.type_id AS source_type, target.type_id AS target_type, step, previous, rank, label
            FROM arcs JOIN fits USING (arrow, relation)
            WHERE source.class = source_class AND target.class = target_class""",
        "walk(sentence_id, visited, first_type, last_type, step, rank, label)": """
            SELECT sentence_id, [source, target], source_type, target_type, step, rank, label FROM moves
            WHERE previous = 0
            UNION ALL
            SELECT
                w.sentence_id, list_append(w.visited, m.target), w.first_type, m.target_type,
                m.step, greatest(w.rank, m.rank), w.label || ',' || m.label
            FROM walk AS w
            JOIN moves AS m ON m.sentence_id = w.sentence_id AND m.source = w.visited[-1] AND m.previous = w.step
            WHERE NOT list_contains(w.visited, m.target)""",
        "matches": """
            -- A path counts once, by the heaviest template that matches it.
            SELECT first_type, last_type, rank, label, min(precedence) AS precedence
            FROM walk JOIN templates USING (step) GROUP BY sentence_id, visited, first_type, last_type, rank, label""",
        "paths": f"""
            SELECT first_type, last_type, {grouped} AS relation, value * rank AS value
            FROM matches JOIN templates USING (precedence)""",
    }
