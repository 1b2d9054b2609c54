"""Mangoes from CoNLL-U to a PPMI matrix. Run by Mangoes' own Python: mangoes_job.py FOLDER OUT.npz"""

import sys
import types

sys.modules["mangoes.modeling"] = types.ModuleType("mangoes.modeling")  # so that it needs no PyTorch

import mangoes  # noqa: E402
import scipy.sparse  # noqa: E402

corpus = mangoes.Corpus(sys.argv[1], reader=mangoes.corpus.CONLLU)
words = corpus.create_vocabulary(attributes="lemma", filters=[mangoes.corpus.remove_least_frequent(5)])
context = mangoes.context.DependencyBasedContext(entity="lemma", labels=True, depth=1)
counts = mangoes.counting.count_cooccurrence(corpus, words, context=context, nb_workers=1)
weighted = mangoes.weighting.PPMI(alpha=0.75)(counts.matrix)
scipy.sparse.save_npz(sys.argv[2], scipy.sparse.csr_matrix(weighted), compressed=False)
