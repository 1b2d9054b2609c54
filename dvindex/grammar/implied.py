"""Arguments that a tree leaves unsaid: shared by conjuncts, controlled, and relativised."""

from typing import NamedTuple

import numpy as np

from dvindex.core.arrays import Array, marked, run_starts
from dvindex.grammar.rules import LABEL, POS, among
from dvindex.grammar.tree import NOMINAL, VERBAL, Tree

_CORE = "nsubj obj iobj"


class Arguments(NamedTuple):
    head: Array
    dependent: Array
    label: Array
    passive: Array

    def take(self, chosen: Array) -> Arguments:
        return Arguments(*(column[chosen] for column in self))


def _joined(*parts: Arguments) -> Arguments:
    return Arguments(*map(np.concatenate, zip(*parts, strict=True)))


def implied_arguments(tree: Tree, labels: Array) -> tuple[Arguments, Array]:
    """The edges on top of the tree, and the relative pronouns whose own edges some of them stand for."""
    finder = _Finder(tree, labels)
    pronouns, nouns = finder.relative_pronouns()
    gaps = finder.gaps()
    found = _joined(finder.own_edges(pronouns), gaps, finder.subjects_taken_over(), finder.shared_objects())
    is_pronoun = np.flatnonzero(marked(tree.size, pronouns)[found.dependent])
    found.dependent[is_pronoun] = nouns[np.searchsorted(pronouns, found.dependent[is_pronoun])]
    found = _joined(found, finder.for_conjuncts())
    found = found.take((found.head != found.dependent) & (tree.head[found.dependent] != found.head))
    _, first = np.unique(found.dependent.astype(np.int64) * tree.size + found.head, return_index=True)
    return found.take(first), pronouns


class _Finder:
    """`subject` and `object` give each word's own, or -1. The subject is the grammatical one, in a passive too."""

    def __init__(self, tree: Tree, labels: Array) -> None:
        self.tree, self.labels = tree, labels
        objects = tree.labelled("obj iobj")
        active = objects[~tree.passive[objects]]
        self.objects = active[tree.label[active] == LABEL["obj"]]
        self.recipients = active[tree.label[active] == LABEL["iobj"]]
        self.subject, self.object = tree.by_head(tree.subjects), tree.by_head(self.objects)
        self.conjuncts, self.complements = tree.labelled("conj"), tree.labelled("xcomp")
        self.conjuncts = self.conjuncts[np.argsort(tree.head.take(self.conjuncts), kind="stable")]
        self.has_copula = tree.heads_of("cop")
        expletives = tree.labelled("expl")
        self.is_impersonal = marked(tree.size, tree.head[expletives[~self._has("features", "Reflex=Yes", expletives)]])
        self.open_clauses = tree.labelled("relcl")

    def _has(self, condition: str, values: str, words: Array) -> Array:
        return self.tree.labeller.types_with(condition, values).take(self.tree.parse.type.take(words))

    def _is_predicate(self, words: Array) -> Array:
        return VERBAL[self.tree.pos[words]] | self.has_copula[words]

    def _lacks_subject(self, words: Array) -> Array:
        return (self.subject[words] < 0) & ~self.is_impersonal[words]

    def own_edges(self, words: Array) -> Arguments:
        return Arguments(self.tree.head[words], words, self.labels[words], self.tree.passive[words])

    def _as_subjects(self, verbs: Array, subjects: Array, passive: Array | bool = False) -> Arguments:
        """A passive's subject is its object. Where deponents look like passives, the role is left open."""
        tree, voiced = self.tree, self._has("features", "Voice=*Pass*", verbs)
        passive = passive | tree.is_passive[verbs] | voiced
        label = np.where(passive, np.where(self.object[verbs] < 0, LABEL["obj"], LABEL["iobj"]), LABEL["nsubj"])
        in_doubt = voiced & (tree.language.passives == "label")
        return Arguments(verbs, subjects, label, passive).take((subjects >= 0) & ~in_doubt)

    def relative_pronouns(self) -> tuple[Array, Array]:
        """Those that are arguments, ascending, and their nouns. A clause with any relative word has no gap."""
        tree, labeller = self.tree, self.tree.labeller
        is_relative = labeller.types_with("features", "PronType=*Rel*")
        is_relative = is_relative | labeller.types_with("tag", "WDT WP WP$ WRB PRELS PRELAT")
        is_relative |= labeller.types_with("lemma", tree.language.relative_pronouns)
        words = np.flatnonzero(is_relative.take(tree.parse.type))
        words = words[~among(LABEL, "mark det relcl")[tree.label[words]]]
        clause = tree.head[words]
        for _ in range(3):  # "the roof of which we tried to mend"
            inner = among(LABEL, "nsubj obj iobj obl nmod xcomp conj")[tree.label[clause]]
            clause = np.where(inner, tree.head[clause], clause)
        inside = tree.label[clause] == LABEL["relcl"]
        inside |= (tree.label[clause] == LABEL["acl"]) & self._has("features", "PronType=Rel", words)
        # "That" is a demonstrative too, but a relative pronoun comes before its verb.
        inside &= words < np.maximum(clause, tree.head[words])
        words, clause = words[inside], clause[inside]
        self.open_clauses = self.open_clauses[~marked(tree.size, clause)[self.open_clauses]]
        is_argument = among(LABEL, f"{_CORE} obl nmod poss")[tree.label[words]] & (tree.pos[words] != POS["ADV"])
        is_argument &= ~VERBAL[tree.pos[tree.head[clause]]]
        return words[is_argument], tree.head[clause[is_argument]]

    def gaps(self) -> Arguments:
        """In "the bread we baked" the noun is the first of subject and object that the clause lacks."""
        tree, language = self.tree, self.tree.language
        clauses = self.open_clauses[: 0 if language.gaps == "none" else None]
        nouns = tree.head[clauses]
        is_argument = NOMINAL[tree.pos[nouns]] & ~self._has("lemma", language.no_gap_after, nouns)
        clauses = clauses[is_argument & self._is_predicate(clauses)]
        # In "a book to read" the noun may be either.
        clauses = clauses[~marked(tree.size, tree.head[self._infinitive_marks()])[clauses]]
        lacking = self._lacks_subject(clauses)
        bare, full = clauses[lacking], clauses[~lacking & (language.gaps == "both")]
        self.subject[bare] = tree.head[bare]
        complement = tree.dependents(full, self.complements[VERBAL[tree.pos[self.complements]]])
        verbs = np.where(complement >= 0, complement, full)
        obliques = tree.labelled("obl advmod")
        stranded = marked(tree.size, tree.head[obliques[tree.pos[obliques] == POS["ADP"]]])
        is_open = (self.object[verbs] < 0) & ~(stranded[verbs] | tree.heads_of("ccomp")[verbs] | tree.is_passive[verbs])
        is_open &= (tree.pos[verbs] == POS["VERB"]) & ~self._has("lemma", "be", verbs)
        verbs, nouns = verbs[is_open], tree.head[full[is_open]]
        self.object[verbs] = nouns
        objects = Arguments(verbs, nouns, np.full(len(verbs), LABEL["obj"]), np.zeros(len(verbs), bool))
        return _joined(self._as_subjects(bare, tree.head[bare]), objects)

    def _infinitive_marks(self) -> Array:
        marks = self.tree.labelled("mark")
        return marks[self._has("tag", "TO", marks)]

    def subjects_taken_over(self) -> Arguments:
        """An open complement's from its verb's object or else its subject, and a conjunct's from the one before."""
        tree = self.tree
        complements = self.complements[self._lacks_subject(self.complements)]
        verbs = tree.head[complements]
        controller = np.where(self.object[verbs] >= 0, self.object[verbs], tree.dependents(verbs, self.recipients))
        by_object = (controller >= 0) & ~self._has("lemma", tree.language.subject_control, verbs)
        self.subject[complements[by_object]] = controller[by_object]

        first = tree.head[self.conjuncts]
        shares_copula = ~VERBAL[tree.pos[first]] & (self.has_copula[first] | (tree.label[first] == LABEL["xcomp"]))
        conjuncts = self.conjuncts[self._is_predicate(self.conjuncts) | shares_copula]
        before = np.roll(conjuncts, 1)
        openers = run_starts(tree.head[conjuncts])
        before[openers] = tree.head[conjuncts[openers]]
        sharing = self._lacks_subject(conjuncts) & self._agree(conjuncts, before)
        conjuncts, before = conjuncts[sharing], before[sharing]
        # In "was seen and heard" the auxiliary is shared too.
        passive = tree.is_passive[tree.head[conjuncts]] & ~tree.heads_of("aux cop")[conjuncts]
        passive &= self._has("tag", "VBN VVN VVPP", conjuncts) | self._has("features", "VerbForm=Part", conjuncts)
        passive &= (self.object[conjuncts] < 0) & ~self._has("features", "Tense=Pres", conjuncts)

        takers = np.concatenate([complements[~by_object], conjuncts])
        self.subject[takers] = self.subject[tree.chain_ends(takers, np.concatenate([verbs[~by_object], before]))]
        return _joined(
            self._as_subjects(complements, self.subject[complements]),
            self._as_subjects(conjuncts, self.subject[conjuncts], passive),
        )

    def _agree(self, verbs: Array, others: Array) -> Array:
        """Where subjects may be dropped, a change of person or an imperative shows a new one."""
        person, names = self.tree.labeller.feature("Person")
        own, other = (person[self.tree.parse.type[words]] for words in (verbs, others))
        is_given = np.array([name != "" for name in names])
        return ((own == other) | ~is_given[own] | ~is_given[other]) & ~self._has("features", "Mood=Imp", verbs)

    def shared_objects(self) -> Arguments:
        """In "buy and sell shares" the first verb's object stands after the second."""
        tree = self.tree
        verbs = self.conjuncts[(tree.pos[self.conjuncts] == POS["VERB"]) & (self.object[self.conjuncts] < 0)]
        objects = self.object[tree.head[verbs]]
        shared = (objects > verbs) & ~tree.is_passive[verbs]
        count = shared.sum()
        return Arguments(verbs[shared], objects[shared], np.full(count, LABEL["obj"]), np.zeros(count, bool))

    def for_conjuncts(self) -> Arguments:
        """The conjuncts of a subject or an object have its role. One guess is not built on another."""
        tree = self.tree
        first = tree.head[self.conjuncts]
        shares = among(LABEL, _CORE)[tree.label[first]] & (tree.head[first] != first) & ~self.has_copula[self.conjuncts]
        shares &= self._is_predicate(self.conjuncts) == self._is_predicate(first)
        return self.own_edges(first[shares])._replace(dependent=self.conjuncts[shares])
