"""The page of one sentence, with its arcs."""

from dvindex.core.text import Word
from dvindex.web.arcs import draw
from dvindex.web.marking import pieces
from dvindex.web.rendering import direction
from dvindex.web.visit import Row, Visit, whole_number
lazy from dvindex.query.concordance import SentenceGraph


def sentence(visit: Visit) -> SentenceGraph:
    return visit.index.sentence(whole_number("id", visit.text("id") or ""))


def _counted_words(found: SentenceGraph) -> dict[int, Word]:
    """What each position is counted as. A particle has no canonical edge, and belongs to its verb's word."""
    words = {
        edge[end]: Word(edge[f"{end}_lemma"], edge[f"{end}_pos"])
        for edge in found["canonical_edges"]
        for end in ("head", "dependent")
    }
    verbs = {edge["dependent"]: words[edge["head"]] for edge in found["edges"] if edge["head"] in words}
    return {token["position"]: Word(token["lemma"], token["pos"]) for token in found["tokens"]} | verbs | words


def _path(visit: Visit, found: SentenceGraph) -> list[int]:
    """The positions in `path`, or those of the words that start at the characters in `at`."""
    positions, starts = (
        [whole_number(name, number) for number in (visit.text(name) or "").split(",") if number]
        for name in ("path", "at")
    )
    positions += [position for position, (start, _) in enumerate(found["spans"], 1) if start in starts]
    return [position for position in positions if 1 <= position <= len(found["tokens"])]


def sentence_page(visit: Visit) -> Row:
    found = sentence(visit)
    path = _path(visit, found)
    text, spans = found["text"], [found["spans"][position - 1] for position in path]
    drawings = {
        graph: draw(found["tokens"], edges, path, direction(text) == "rtl")
        for graph, edges in (("canonical_edges", found["canonical_edges"]), ("edges", found["edges"]))
    }
    return {
        "sentence": found,
        "pieces": pieces(text, spans[:1], spans[1:], 0, len(text)),
        "words": _counted_words(found),
        "path": path,
        "drawings": drawings,
    }
