"""The tables behind lookup's fallbacks. They are built when a word is first missed."""

import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array
from dvindex.core.columns import encode_rows, normalised, packed, packed_words, to_numpy
from dvindex.store.database import Connection
from dvindex.store.runs import summed
from dvindex.store.tables import fetch


def inflected_forms(connection: Connection) -> dict[str, Array]:
    """A lexicon of the forms that differ from their lemma, with that lemma beside each."""
    types = fetch(
        connection,
        "SELECT form, lemma, unnest(list_distinct([pos, canonical_pos])) AS pos FROM dv_types WHERE form <> word",
    )
    forms = pa.table({"form": normalised(types["form"]), "lemma": types["lemma"], "pos": types["pos"]})
    forms = encode_rows(forms.filter(pc.not_equal(forms["form"], normalised(types["lemma"]))))[1]
    forms = forms.sort_by([(name, "ascending") for name in forms.column_names])
    return packed_words(forms["form"], forms["pos"], to_numpy(pa.repeat(0, len(forms)))) | packed(
        "lemma", forms["lemma"]
    )


def counted_words(connection: Connection, counts_id: int, threshold: int = 1) -> dict[str, Array]:
    """A lexicon of a counting's targets with at least so many tokens, and their term ids."""
    query = f"""
        SELECT target, word, pos, tokens FROM ({summed("dv_target_sums", f"counts_id = {counts_id}")})
        JOIN dv_terms ON term_id = target WHERE tokens >= {threshold} ORDER BY word, pos"""
    words = fetch(connection, query)
    return packed_words(words["word"], words["pos"], to_numpy(words["tokens"])) | {"term": to_numpy(words["target"])}
