"""Implied arguments against the enhanced graphs of UD treebanks.

    python benchmarks/implied.py en_ewt-ud-dev.conllu gum/ fi_tdt-ud-dev.conllu

The gold edges are the subjects and objects of verbs that the DEPS column has beyond the basic tree. Ours are the
implied ones. An edge is right if its head, its dependent and its role agree; a passive's subject counts as a subject,
and its agent, which UD calls an oblique, is left out.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import conllu
from xopen import xopen

import dvindex

type Edge = tuple[str, int, int, int, str]  # file, sentence, head, dependent, role
ROLES = {"nsubj": "subject", "csubj": "subject", "obj": "object", "iobj": "object"}
OURS = """
    SELECT source, ordinal, head, dependent, if(passive OR relation = 'nsubj', 'subject', 'object')
    FROM canonical_edges AS e
    JOIN tokens AS t ON t.sentence_id = e.sentence_id AND t.position = e.head AND t.pos = 'VERB'
    JOIN sentences AS s ON s.sentence_id = e.sentence_id JOIN documents USING (document_id)
    WHERE implied AND (relation IN ('obj', 'iobj') OR relation = 'nsubj' AND NOT passive)"""


def gold_edges(path: str) -> Iterator[Edge]:
    with xopen(path, encoding="utf-8") as file:
        for ordinal, sentence in enumerate(conllu.parse_incr(file), 1):
            words = {word["id"]: word for word in sentence if isinstance(word["id"], int)}
            for number, word in words.items():
                for label, head in word["deps"] if isinstance(word["deps"], list) else ():
                    role = ROLES.get(label.partition(":")[0])
                    if role and head != word["head"] and head in words and words[head]["upos"] == "VERB":
                        # The canonical graph heads a name by its last word.
                        parts = (i for i, part in words.items() if part["head"] == number and "flat" in part["deprel"])
                        yield path, ordinal, head, max([number, *parts]), role


def compared(corpus: str) -> tuple[str, set[Edge], set[Edge]]:
    with tempfile.TemporaryDirectory() as folder:
        index = dvindex.open(Path(folder, "index.duckdb"), write=True)
        files = index.ingest(corpus)
        ours = {tuple(row.values()) for row in index.sql(OURS).to_pylist()}
    return str(files[0]["language"]), ours, {edge for file in files for edge in gold_edges(file["path"])}


if __name__ == "__main__":
    print("| corpus | language | gold edges | precision | recall |\n|---|---|---|---|---|")
    for corpus in sys.argv[1:]:
        language, ours, gold = compared(corpus)
        precision, recall = (len(ours & gold) / len(edges) for edges in (ours, gold))
        print(f"| {Path(corpus).name} | {language} | {len(gold):,} | {precision:.3f} | {recall:.3f} |")
