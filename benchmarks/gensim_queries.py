"""The seconds of gensim's `most_similar`, run by gensim's own Python: gensim_queries.py VOCABULARY_SIZE QUERIES"""

import sys
import timeit

import numpy as np
from gensim.models import KeyedVectors

size, queries = map(int, sys.argv[1:])
keys, vectors = [str(number) for number in range(size)], KeyedVectors(300)
vectors.add_vectors(keys, np.random.default_rng(0).standard_normal((size, 300), np.float32))
print(min(timeit.repeat(lambda: [vectors.most_similar(key) for key in keys[:queries]], number=1, repeat=3)) / queries)
