"""gensim's skip-gram, run by gensim's own Python: word2vec.py LEMMAS.txt OUT.npz. It prints training's CPU seconds."""

import sys
import time

import numpy as np
from gensim.models import Word2Vec

began = time.process_time()
model = Word2Vec(
    corpus_file=sys.argv[1], sg=1, vector_size=300, window=2, epochs=15, min_count=10, sample=1e-4, workers=2, seed=1
)
print(time.process_time() - began)
np.savez(sys.argv[2], keys="\n".join(model.wv.index_to_key), vectors=model.wv.get_normed_vectors())
