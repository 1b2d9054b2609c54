"""gensim's skip-gram on an index's lemmas: word2vec.py DB OUT.kv. It prints the CPU seconds of training alone."""

import sys
import tempfile
import time
from pathlib import Path

import duckdb
from gensim.models import Word2Vec

LEMMAS = """
    COPY (
        SELECT string_agg(lower(lemma), ' ' ORDER BY position) FROM tokens
        WHERE pos NOT IN ('PUNCT', 'SPACE') GROUP BY sentence_id ORDER BY sentence_id
    ) TO $path (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\t')"""

with tempfile.TemporaryDirectory() as folder:
    path = str(Path(folder, "lemmas.txt"))
    with duckdb.connect(sys.argv[1], read_only=True) as connection:
        connection.execute("SET enable_progress_bar = false").execute(LEMMAS, {"path": path})
    began = time.process_time()
    model = Word2Vec(
        corpus_file=path,
        sg=1,
        vector_size=300,
        window=2,
        epochs=15,
        min_count=10,
        sample=1e-4,
        workers=2,
        seed=1,
    )
    print(time.process_time() - began)
model.wv.save(sys.argv[2])
