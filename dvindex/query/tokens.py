"""The corpus as flat arrays of word numbers, which a query can scan in milliseconds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, offsets, slices, spread
from dvindex.core.columns import encode, encode_rows, flat, is_in, packed, packed_words, strings, to_numpy
from dvindex.counting.definition import Counting
from dvindex.counting.graph import spellings
from dvindex.query.headings import heading_of
from dvindex.store.database import Connection
from dvindex.store.sentences import BATCH_WORDS, sentence_rows
from dvindex.store.tables import dictionary, fetch


def build_tokens(connection: Connection, view: Counting, with_edges: bool) -> dict[str, Array]:
    """Sentences stand in the order of their sources' paths, so that examples do not depend on the order of ingestion.

    `word` is each token's number in the lexicon. With edges, `head` is the offset of its canonical head,
    `head_word` that head's number or -1, and `label` twice its relation's number, plus 1 if it is passive.
    """
    types = dictionary(connection, "dv_types", "type_id", ["form", "lemma", "phrasal", "pos", "canonical_pos"])
    pos = types["canonical_pos" if view.graph == "canonical" else "pos"]
    codes, words = encode_rows(pa.table({"word": spellings(types, view), "pos": pos}))
    order = to_numpy(pc.sort_indices(words, [("word", "ascending"), ("pos", "ascending")])).astype(np.int64)
    word_of_type = _by_id(types, np.argsort(order).astype(np.int32)[codes])
    words = words.take(order)

    sentences = fetch(
        connection,
        """SELECT sentence_id, document_id, s.tokens FROM dv_sentences AS s
        JOIN dv_documents USING (document_id)
        JOIN (SELECT source_id, rank() OVER (ORDER BY path) AS place FROM sources) USING (source_id)
        ORDER BY place, sentence_id""",
    )
    ids, lengths = to_numpy(sentences["sentence_id"]), to_numpy(sentences["tokens"]).astype(np.int64)
    starts = offsets(lengths)
    arrays = {"sentence_id": ids, "document": to_numpy(sentences["document_id"]), "starts": starts}
    arrays["word"] = np.empty(starts[-1], np.int32)
    if with_edges:
        links = dictionary(connection, "dv_links", "link_id", ["canonical", "canonical_head", "passive"])
        relation, relations = encode(links["canonical"])
        shown = ~is_in(links["canonical"], ["punct", "prt"])
        head_of_link = _by_id(links, to_numpy(links["canonical_head"]) * shown)
        label_of_link = _by_id(
            links, (2 * relation + to_numpy(links["passive"])).astype(np.min_scalar_type(2 * len(relations)))
        )
        arrays |= {
            name: np.empty(starts[-1], kind)
            for name, kind in (("head", np.int16), ("head_word", np.int32), ("label", label_of_link.dtype))
        }
        arrays |= _headings(relations.to_pylist()) | packed("relation", relations)

    tokens, stored_order = np.zeros(len(words), np.int64), np.argsort(ids)
    for part in slices(lengths[stored_order], BATCH_WORDS):
        chosen = stored_order[part]
        rows = sentence_rows(connection, ids[chosen], ["types", "links"][: 1 + with_edges])
        word = word_of_type.take(flat(rows["types"]).flatten().to_numpy())
        found = {"word": word}
        tokens += np.bincount(word, minlength=len(words))
        if with_edges:
            link = flat(rows["links"]).flatten().to_numpy()
            head = head_of_link.take(link)
            found |= {
                "head": head,
                "head_word": np.where(head, word.take(np.arange(len(word)) + head), -1),
                "label": label_of_link.take(link),
            }
        places = spread(starts[chosen], lengths[chosen])
        for name, values in found.items():
            arrays[name][places] = values
    return arrays | packed_words(words["word"], words["pos"], tokens)


def _by_id(table: pa.Table, values: Array) -> Array:
    ids = to_numpy(table.columns[-1])
    by_id = np.zeros(ids.max(initial=0) + 1, values.dtype)
    by_id[ids] = values
    return by_id


def _headings(relations: list[str]) -> dict[str, Array]:
    """For each relation its heading's number, as seen from the head and from the dependent."""
    pairs = [[heading_of(relation, upwards) for upwards in (False, True)] for relation in relations]
    number = {heading: i for i, heading in enumerate(sorted({heading for pair in pairs for heading in pair}))}
    table = np.array([[number[heading] for heading in pair] for pair in pairs], np.int32).reshape(-1, 2)
    return {"heading_of": table} | packed("heading", strings(list(number)))
