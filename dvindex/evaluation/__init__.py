"""The experiments of Padó & Lapata (2007) and Yang & Powers (2007), one function each.

Each returns a `Report`: a list of rows, with further tables in its `details`.
"""

from dvindex.evaluation.first_senses import CURVE, senses
from dvindex.evaluation.gold import read_ratings
from dvindex.evaluation.grids import grid
from dvindex.evaluation.prevalence import rank_senses
from dvindex.evaluation.primes import priming
from dvindex.evaluation.questions import choice, wordnet_questions
from dvindex.evaluation.ratings import similarity
from dvindex.evaluation.report import Report
from dvindex.evaluation.statistics import correlations, paired_bootstrap, paired_t
from dvindex.evaluation.thesauri import thesaurus

__all__ = [
    "CURVE",
    "Report",
    "choice",
    "correlations",
    "grid",
    "paired_bootstrap",
    "paired_t",
    "priming",
    "rank_senses",
    "read_ratings",
    "senses",
    "similarity",
    "thesaurus",
    "wordnet_questions",
]
