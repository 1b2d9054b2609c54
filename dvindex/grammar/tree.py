"""The steps that turn any scheme's tree into the canonical one."""

from functools import reduce
from operator import or_

import numpy as np

from dvindex.core.arrays import Array, follow, marked
from dvindex.core.columns import is_in
from dvindex.core.parse import Parse
from dvindex.core.text import UNIVERSAL_TAGS
from dvindex.grammar.language import Language
from dvindex.grammar.rules import LABEL, POS, Labeller, among
from dvindex.grammar.scheme import LABELS, PROMOTING, UNKNOWN, Scheme

NOMINAL = among(POS, "NOUN PROPN PRON NUM DET SYM X")
VERBAL = among(POS, "VERB AUX")
_OF_CLAUSE = among(LABEL, "nsubj aux cop mark advcl ccomp advmod obl expl cc punct dep")
_PREDICATE_CASES = ("Ins", "Ess", "Tra", "Par", "Gen", "Dat")  # a noun in these may well say what the subject is
_FUNCTION_LABEL = np.array([LABEL[label.removeprefix("under:")] for label in LABELS], np.int8)
# What a vague modifier is, by its part of speech: under a nominal, and under anything else.
_MODIFIERS = {
    "ADJ": ("amod", "advmod"), "ADV": ("advmod", "advmod"), "PART": ("advmod", "advmod"),
    "NUM": ("nummod", "obl"), "DET": ("det", "obl"), "VERB": ("acl", "advcl"), "AUX": ("acl", "advcl"),
    "PUNCT": ("punct", "punct"), "CCONJ": ("cc", "cc"), "SCONJ": ("mark", "mark"), "INTJ": ("dep", "dep"),
}  # fmt: skip
_MODIFIER = np.array([[LABEL[label] for label in _MODIFIERS.get(tag, ("nmod", "obl"))] for tag in UNIVERSAL_TAGS])
_PARTICLES = {"ADV": "advmod", "ADP": "advmod", "ADJ": "advmod", "PRON": "expl", "NOUN": "compound", "X": "advmod"}
_UNJOINED = np.array([LABEL[_PARTICLES.get(tag, "dep")] for tag in UNIVERSAL_TAGS])


class Tree:
    """A head, a label and a part of speech for each word. A word with no head points to itself."""

    def __init__(self, parse: Parse, scheme: Scheme, language: Language) -> None:
        self.parse, self.scheme, self.language, self.size = parse, scheme, language, len(parse.head)
        self.labeller = Labeller(parse, scheme, language)
        self.label, self.pos = self.labeller.apply()
        self.given_pos = self.labeller.word_pos
        self.number = np.arange(self.size)
        self.head = (self.number if scheme.name == UNKNOWN else parse.head).copy()
        self.label[self.head == self.number] = LABEL["dep"]
        # The edges of passives' subjects and agents, and the passive verbs.
        self.passive, self.is_passive = np.zeros(self.size, bool), np.zeros(self.size, bool)
        self._scratch = np.empty(self.size, np.int32)  # used again, since fresh memory costs more than the arithmetic
        none = self.number[:0]
        # Words labelled by a preposition and those prepositions; verbs and their particles.
        self.phrases, self.prepositions, self.phrasal_verbs, self.particles = none, none, none, none
        self.markers, self.subjects = none, none  # every preposition of a phrase; the grammatical subjects

    def rewrite(self) -> None:
        self.head_names_by_last_word()
        self.promote_content_words()
        self.flatten_coordination()
        self.find_markers()
        self.hang_places_from_subjects()
        self.settle_vague_labels()
        self.undo_passives()
        self.join_particles()
        self.settle_tags()

    def labelled(self, labels: str) -> Array:
        return np.flatnonzero(reduce(or_, (self.label == LABEL[label] for label in labels.split())))

    def heads_of(self, labels: str) -> Array:
        return marked(self.size, self.head.take(self.labelled(labels)))

    def by_head(self, words: Array) -> Array:
        """Each word's first dependent among these, or -1."""
        first = np.full(self.size, -1, np.int32)
        first[self.head[words[::-1]]] = words[::-1]  # where an index repeats, NumPy keeps the last value
        return first

    def dependents(self, heads: Array, words: Array) -> Array:
        """The same for a few heads."""
        self._scratch[heads] = -1
        self._scratch[self.head.take(words[::-1])] = words[::-1]
        return self._scratch.take(heads)

    def _first_for_each_head(self, words: Array) -> Array:
        heads = self.head.take(words)
        self._scratch[heads[::-1]] = words[::-1]
        return words.compress(self._scratch.take(heads) == words)

    def chain_ends(self, words: Array, following: Array) -> Array:
        """Step from each of the words to its follower, for as long as that is one of the words."""
        own = np.arange(len(words))
        self._scratch[following] = -1
        self._scratch[words] = own
        step = self._scratch.take(following)
        return following.take(follow(np.where(step >= 0, step, own)))

    def head_names_by_last_word(self) -> None:
        parts = self.labelled("flat")
        if len(parts):
            self.head[parts] = self.chain_ends(parts, self.head[parts])
            self.label[parts] = LABEL["compound"]
            last = self._first_for_each_head(parts[::-1])
            self.label[last[last > self.head[last]]] = LABEL["under:compound"]

    def promote_content_words(self) -> None:
        """A content word takes the place of the function words above it, and their other dependents."""
        candidates = np.flatnonzero(self.label >= LABEL[PROMOTING[0]])
        if not len(candidates):
            return
        candidates = self._free_from_particles(candidates)
        promoted = self._first_for_each_head(candidates)
        function_labels = _FUNCTION_LABEL[self.label[promoted]]
        self.label[candidates] = LABEL["mod"]
        functions = self.head[promoted]
        content = self.number.copy()
        content[functions] = self.chain_ends(functions, promoted)
        tops = functions[~marked(self.size, promoted)[functions]]
        top_labels, top_heads = self.label[tops], self.head[tops]
        fixed = self.labelled("fixed")
        fixed = fixed[content[fixed] == fixed]
        fixed_heads = self.head[fixed]
        self.head = content.take(self.head)
        self.head[fixed] = fixed_heads  # the "of" of "because of" stays with "because"
        self.head[functions], self.label[functions] = content[functions], function_labels
        self.head[content[tops]], self.label[content[tops]] = content[top_heads], top_labels

    def _free_from_particles(self, candidates: Array) -> Array:
        """In "went up to her" the phrase belongs to the verb, and in "ran down the hill" there is no particle."""
        is_low = self.label[self.head[candidates]] == LABEL["prt"]
        is_phrase = is_low & (self.pos[candidates] == POS["ADP"])
        self.label[self.head[candidates[is_low & ~is_phrase]]] = LABEL["mod"]
        phrases = candidates[is_phrase]
        self.head[phrases], self.label[phrases] = self.head[self.head[phrases]], LABEL["mod"]
        return candidates[~is_phrase]

    def flatten_coordination(self) -> None:
        """Every conjunct and conjunction hangs from the first conjunct."""
        conjuncts, conjunctions = self.labelled("conj"), self.labelled("cc")
        self.head[conjuncts] = self.chain_ends(conjuncts, self.head[conjuncts])
        low = conjunctions[self.label[self.head[conjunctions]] == LABEL["conj"]]
        self.head[low] = self.head[self.head[low]]

    def find_markers(self) -> None:
        """A possessive 's or a topic particle is no part of a preposition that stands beside it."""
        if self.labeller.postpositions is not None:
            # Korean treebanks call a noun with its postposition an adverb.
            nouns = (self.pos == POS["ADV"]) & ~is_in(self.labeller.postpositions, [""])[self.parse.type]
            self.pos[nouns], self.label[nouns & (self.label == LABEL["advmod"])] = POS["NOUN"], LABEL["obl"]
        markers = self.labelled("case")
        is_weak = self.labeller.types_with("lemma", self.language.not_prepositions)[self.parse.type[markers]]
        is_weak |= among(POS, "PART PUNCT")[self.pos[markers]]
        strong, weak = markers[~is_weak], self._first_for_each_head(markers[is_weak][::-1])
        self._has_preposition = marked(self.size, self.head[strong])
        self.markers = np.concatenate([strong, weak[~self._has_preposition[self.head[weak]]]])

    def hang_places_from_subjects(self) -> None:
        """A house that is on the bank is no bank. The phrase modifies the subject, and the copula heads the clause."""
        subjects, copulas = self.labelled("nsubj"), self.labelled("cop")
        places = self.head[np.concatenate([subjects, copulas])]
        places = places[among(POS, "NOUN PROPN PRON NUM")[self.pos[places]]]
        cases = " ".join(f"Case={case}" for case in self.language.cases.split() if case not in _PREDICATE_CASES)
        is_place = self._has_preposition[places] | self.labeller.types_with("features", cases)[self.parse.type[places]]
        places = np.unique(places[is_place & ~among(LABEL, "obl nmod case cop")[self.label[places]]])
        subject, copula = self.dependents(places, subjects), self.dependents(places, copulas)
        heirs = np.where(copula >= 0, copula, subject)
        plain = ~marked(self.size, places)[heirs]
        places, subject, heirs = places[plain], subject[plain], heirs[plain]
        below = np.flatnonzero(marked(self.size, places).take(self.head))
        is_clause = VERBAL[self.pos[below]] | marked(self.size, self.head[copulas])[below]
        moved = below[_OF_CLAUSE[self.label[below]] | ((self.label[below] == LABEL["conj"]) & is_clause)]
        self.head[moved] = heirs[np.searchsorted(places, self.head[moved])]  # a root goes too, and so its heir is one
        self.head[heirs], self.label[heirs] = self.head[places], self.label[places]
        has_nominal_subject = (subject >= 0) & NOMINAL.take(self.pos.take(subject))
        self.head[places] = np.where(has_nominal_subject, subject, heirs)
        self.label[places] = LABEL["nmod"]

    def settle_vague_labels(self) -> None:
        """Decide by the parts of speech what the scheme leaves open, and find each phrase's preposition."""
        markers = self._first_for_each_head(self.markers)
        has_marker = marked(self.size, self.head[markers])
        vague = self.labelled("mod comp obl nmod")
        label, pos = self.label[vague], self.pos[vague]
        under_other = (~NOMINAL[self.pos[self.head[vague]]]).view(np.int8)
        clause = (VERBAL[pos] | self.heads_of("cop")[vague]) & (label >= LABEL["mod"])
        nominal = _MODIFIER[POS["NOUN"]][under_other]
        settled = np.where(label == LABEL["mod"], _MODIFIER[pos, under_other], nominal)
        settled[label == LABEL["comp"]] = LABEL["obj"]
        settled = np.where(has_marker[vague], nominal, settled)
        settled[clause] = _MODIFIER[POS["VERB"]][under_other[clause]]
        complements = np.flatnonzero(clause & (label == LABEL["comp"]) & (under_other == 1))
        if len(complements):
            finite = self.heads_of("nsubj nsubj:pass")[vague[complements]]
            settled[complements] = np.where(finite, LABEL["ccomp"], LABEL["xcomp"])
        self.label[vague] = settled
        self.prepositions = markers[among(LABEL, "obl nmod")[self.label[self.head[markers]]]]
        self.phrases = self.head[self.prepositions]

    def undo_passives(self) -> None:
        """A passive's subject is its object, and its agent is its subject."""
        type_, shown_by = self.parse.type, self.language.passives
        passive = self.heads_of("nsubj:pass" if shown_by == "label" else "aux:pass nsubj:pass")
        has_object = self.heads_of("obj")
        if shown_by == "features":
            passive |= self.labeller.types_with("features", "Voice=*Pass*").take(type_) & ~has_object
        self.subjects, self.is_passive = self.labelled("nsubj nsubj:pass"), passive
        subjects = self.subjects[passive[self.head[self.subjects]]]
        by = self.labeller.types_with("lemma", self.scheme.agent_markers)[type_[self.prepositions]]
        by &= passive[self.head[self.phrases]] & (self.label[self.phrases] == LABEL["obl"])
        by &= self.pos[self.phrases] != POS["NUM"]  # finished by 2010
        by &= ~self.heads_of("fixed")[self.prepositions]  # by means of
        agents = np.concatenate([self.labelled("agent"), self.phrases[by]])
        self.phrases, self.prepositions = self.phrases[~by], self.prepositions[~by]
        # She who was awarded a prize is its recipient.
        is_recipient = has_object.take(self.head.take(subjects))
        self.label[subjects] = np.where(is_recipient, LABEL["iobj"], LABEL["obj"])
        self.label[agents] = LABEL["nsubj"]
        self.passive[subjects] = self.passive[agents] = True
        self.label[self.labelled("aux:pass")] = LABEL["aux"]

    def join_particles(self) -> None:
        """Treebanks give the particle's label to clitics and parts of idioms too, so the language decides."""
        particles, language = self.labelled("prt"), self.language
        types = self.parse.type[particles]
        joins = among(POS, language.particle_tags)[self.pos[particles]] & (language.particles != "apart")
        joins |= self.labeller.prefixes[types]
        joins &= VERBAL[self.pos[self.head[particles]]] & ~self.heads_of("fixed case det")[particles]
        self.label[particles] = _UNJOINED[self.pos[particles]]
        self.particles = self._first_for_each_head(particles[joins])
        self.label[self.particles] = LABEL["prt"]
        self.phrasal_verbs = self.head[self.particles]
        # A joined particle is no word of its own, so what hung from it hangs from the verb.
        below = np.flatnonzero(marked(self.size, self.particles).take(self.head))
        owners = self.chain_ends(self.particles, self.phrasal_verbs)
        self.head[below] = owners[np.searchsorted(self.particles, self.head[below])]

    def settle_tags(self) -> None:
        """Tag sets disagree on auxiliaries and prepositions, so the edge decides."""
        verbs = np.flatnonzero((self.pos == POS["VERB"]) | (self.pos == POS["AUX"]))
        helping = among(LABEL, "aux cop")[self.label[verbs]]
        self.pos[verbs] = np.where(helping, POS["AUX"], POS["VERB"])
        self.pos[self.prepositions[among(POS, "SCONJ PART")[self.pos[self.prepositions]]]] = POS["ADP"]
