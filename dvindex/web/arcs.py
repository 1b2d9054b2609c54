"""Laying out a sentence's dependency arcs. The graph may be a forest, or have cycles."""

from collections import defaultdict, deque
from itertools import accumulate, pairwise
from typing import NamedTuple

from dvindex.web.rendering import text_width
from dvindex.web.visit import Row

_WORD_FONT, _SMALL_FONT = 15, 11
_STOREY, _MARGIN, _CORNER = 21, 14, 7


class Token(NamedTuple):
    form: str
    pos: str
    x: int
    is_lit: bool


class Arc(NamedTuple):
    label: str
    line: str  # SVG path data, as is the arrow
    arrow: str
    x: int
    y: int
    is_lit: bool


class Drawing(NamedTuple):
    tokens: list[Token]
    arcs: list[Arc]
    width: int
    floor: int  # where the arcs end and the words begin


def _ends(edge: Row) -> tuple[int, int]:
    return min(edge["head"], edge["dependent"]), max(edge["head"], edge["dependent"])


def _label(edge: Row) -> str:
    return edge["relation"] + "".join(f" ({mark})" for mark in ("passive", "implied") if edge.get(mark))


def _lit_pairs(edges: list[Row], path: list[int]) -> set[tuple[int, int]]:
    """The shortest way between each two words of the path, which need not be neighbours in this graph."""
    adjacent = defaultdict(list)
    for left, right in map(_ends, edges):
        adjacent[left].append(right)
        adjacent[right].append(left)
    lit = set()
    for start, goal in pairwise(path):
        came_from, queue = {start: start}, deque([start])
        while queue and goal not in came_from:
            word = queue.popleft()
            fresh = [other for other in adjacent[word] if other not in came_from]
            came_from |= dict.fromkeys(fresh, word)
            queue += fresh
        while (before := came_from.get(goal, goal)) != goal:
            lit.add((min(before, goal), max(before, goal)))
            goal = before
    return lit


def _centres(tokens: list[Row], edges: list[Row]) -> tuple[list[float], int]:
    """Each word's middle and the whole width. Words move apart where an arc's label needs the room."""
    widths = [
        max(text_width(token["form"], _WORD_FONT), text_width(token["pos"], _SMALL_FONT)) + 10 for token in tokens
    ]
    gaps = [(a + b) / 2 for a, b in pairwise([0, *widths])]
    for edge in edges:
        left, right = _ends(edge)
        gaps[right - 1] += max(text_width(_label(edge), _SMALL_FONT) + 26 - sum(gaps[left:right]), 0)
    centres = [_MARGIN + distance for distance in accumulate(gaps)]
    return centres, round(centres[-1] + widths[-1] / 2 + _MARGIN)


def _storeys(edges: list[Row], words: int) -> list[int]:
    """For edges in order of length: each one rises above all that it spans or crosses."""
    skyline, storeys = [0] * (words + 1), []
    for left, right in map(_ends, edges):
        storeys.append(max(skyline[left:right], default=0) + 1)
        skyline[left:right] = [storeys[-1]] * (right - left)
    return storeys


def _arc(label: str, head: int, dependent: int, floor: int, top: int, is_lit: bool) -> Arc:
    turn = _CORNER if dependent > head else -_CORNER
    start = head + turn  # beside the arrow that arrives at the head
    line = (
        f"M{start} {floor}V{top + _CORNER}q0 {-_CORNER} {turn} {-_CORNER}"
        f"H{dependent - turn}q{turn} 0 {turn} {_CORNER}V{floor - 5}"
    )
    return Arc(label, line, f"M{dependent} {floor}l-3 -7h6z", (start + dependent) // 2, top - 4, is_lit)


def draw(tokens: list[Row], edges: list[Row], path: list[int], right_to_left: bool) -> Drawing:
    edges = sorted(edges, key=lambda edge: abs(edge["head"] - edge["dependent"]))
    centres, width = _centres(tokens, edges)
    xs = [round(width - x if right_to_left else x) for x in centres]
    storeys, lit = _storeys(edges, len(tokens)), _lit_pairs(edges, path)
    floor = max(storeys, default=0) * _STOREY + 20
    arcs = [
        _arc(
            _label(edge),
            xs[edge["head"] - 1],
            xs[edge["dependent"] - 1],
            floor,
            floor - storey * _STOREY,
            _ends(edge) in lit,
        )
        for edge, storey in zip(edges, storeys, strict=True)
    ]
    words = [
        Token(token["form"], token["pos"], x, token["position"] in path) for token, x in zip(tokens, xs, strict=True)
    ]
    return Drawing(words, sorted(arcs, key=lambda arc: arc.is_lit), width, floor)
