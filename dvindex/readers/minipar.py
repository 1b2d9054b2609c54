"""MINIPAR's trees, with their empty nodes resolved into edges between words."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, follow, marked
from dvindex.core.columns import encode, group, is_in, matches, strings, to_numpy
from dvindex.core.parse import Parse, on_cycles
from dvindex.readers.english import evident_tag
from dvindex.readers.forest import NEVER, Edges, graph_parse
from dvindex.readers.records import Records, after_last

OPENING, CLOSING = r"(?:> *)*\(", r"\)"
NODE_START = r"E?\d+\t\("
_LABEL = r"E?\d{1,9}"
# pdemo has a space between root and category, where the wrapper has a tab.
_NODE = (
    rf"^(?P<label>{_LABEL})\t\((?P<form>[^\t]+)\t(?:(?P<root>[^\t]*)[\t ])?(?P<category>[A-Za-z_/-]+)"
    rf"\t(?P<parent>{_LABEL}|\*|)(?:\t(?P<relation>[^\s()]*))?(?P<notes>\t\(.*\))?\t*\)$"
)
_LOGICAL_OBJECT, _OWN, _OF_CLAUSE = range(3)


@dataclass(frozen=True)
class Minipar:
    name = "minipar"
    scheme = "minipar"
    packs = True
    signature = rf"(?m)^ *{OPENING}\s*\n *{NODE_START}|^E\d+\t\(\(\)\t"
    expected = "not MINIPAR's tree output: no line ( is followed by a node"

    def cut(self, data: bytes) -> int:
        return after_last(CLOSING, data)

    def carry(self, block: bytes) -> bytes:
        return b""

    def read(self, block: bytes, firsts: Array) -> Parse:
        records = Records(block, firsts, OPENING, CLOSING, f"^{NODE_START}")
        return _Nodes(records).parse()


class _Nodes:
    """Words and empty nodes. A pointer that leads nowhere leads to the node itself."""

    def __init__(self, records: Records) -> None:
        self.records = records
        rows = np.setdiff1d(records.rows, records.first_lines, assume_unique=True)
        found = pc.extract_regex(records.text.take(rows), _NODE)
        records.refuse(
            rows[to_numpy(found.is_null())],
            "not a MINIPAR node: expected LABEL (WORD ROOT CATEGORY PARENT RELATION), with tabs",
        )
        kept = records.valid[records.sentence[rows]]
        self.rows, self.fields = rows[kept], found.filter(kept)
        self.sentence, self.number = records.sentence[self.rows], np.arange(len(self.rows))
        self.is_word = ~to_numpy(pc.starts_with(self.fields.field("label"), "E"))
        records.refuse_long(self.sentence[self.is_word])
        self._index_labels()
        self.parent = self._named_by(self.fields.field("parent"), "parent")
        records.refuse(self.rows[on_cycles(self.parent)], "the parents form a cycle")
        noted = pc.extract_regex(self.fields.field("notes"), r"\t\(antecedent (?P<label>[^)]*)\)")
        self.antecedent = self._named_by(pc.fill_null(pc.struct_field(noted, "label"), ""), "antecedent")
        self.word = self._resolve()

    def _index_labels(self) -> None:
        codes, self.labels = encode(self.fields.field("label"))
        keys = self.sentence * len(self.labels) + codes
        self.keys, self.keyed = np.unique(keys, return_index=True)
        self.records.refuse(self.rows[~marked(len(keys), self.keyed)], "two nodes have the same label")

    def _named_by(self, labels: pa.Array, role: str) -> Array:
        codes = to_numpy(pc.fill_null(pc.index_in(labels, self.labels), -1))
        wanted = self.sentence * len(self.labels) + codes
        place = np.minimum(np.searchsorted(self.keys, wanted), len(self.keys) - 1)
        found = (codes >= 0) & (self.keys[place] == wanted)
        missing = ~found & ~is_in(labels, ["", "*"])
        self.records.refuse(self.rows[missing], f"the {role} is out of range: the sentence has no such node")
        nodes = np.where(found, self.keyed[place], self.number)
        self.records.refuse(self.rows[found & (nodes == self.number)], f"a cycle: the node is its own {role}")
        return nodes

    def _resolve(self) -> Array:
        """The word that each node stands for: an empty node's antecedent, or else a clause's verb."""
        pointer = self.number.copy()
        verbs = np.flatnonzero(is_in(self.fields.field("relation"), ["i"]))[::-1]
        pointer[self.parent[verbs]] = verbs
        pointer = np.where(self.antecedent != self.number, self.antecedent, pointer)
        pointer[self.is_word] = self.number[self.is_word]
        self.records.refuse(self.rows[on_cycles(pointer)], "the antecedents form a cycle")
        return follow(pointer)

    def parse(self) -> Parse:
        kept = self.is_word & self.records.valid[self.sentence]
        words = np.flatnonzero(kept)
        form, root, category = (self.fields.field(name).take(words) for name in ("form", "root", "category"))
        type_, example = group([form, root, category])
        form, root = form.take(example), root.take(example)
        types = {
            "form": form,
            "lemma": pc.if_else(matches(root, r"^~?$"), form, root),
            "tag": strings([evident_tag(spelling) for spelling in form.to_pylist()]),
            "xpos": category.take(example),
            "features": pa.repeat("", len(example)),
        }
        return graph_parse(self.records, self.sentence[words], pa.table(types), type_, *self._edges(kept))

    def _edges(self, kept: Array) -> tuple[Edges, list[str]]:
        labels = self.fields.field("relation")
        relation, relations = encode(labels)
        head, dependent = self.word[self.parent], self.word
        is_trace = ~self.is_word & (self.antecedent != self.number)
        rank = np.select([self.is_word, is_trace], [_OWN, NEVER], _OF_CLAUSE)
        # A passive's subject `s` has a trace under the same verb, which gives its logical role.
        fronted = is_in(labels, ["s"])[dependent] & (head[dependent] == head)
        rank[is_trace & fronted & matches(labels, "^obj")] = _LOGICAL_OBJECT
        nodes = np.flatnonzero(kept[head] & kept[dependent] & (head != dependent))
        nodes = nodes[np.argsort(rank[nodes], kind="stable")]
        codes, _ = group([head[nodes], dependent[nodes], relation[nodes]])
        nodes = np.sort(nodes[np.unique(codes, return_index=True)[1]])
        place = np.cumsum(kept) - 1
        edges = Edges(place[head[nodes]], place[dependent[nodes]], relation[nodes], rank[nodes])
        return edges, relations.to_pylist()
