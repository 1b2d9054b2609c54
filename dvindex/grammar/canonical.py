"""The rewrite of any scheme's parse into the one canonical graph."""

from functools import reduce
from operator import or_

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, follow, marked, renumber
from dvindex.core.batch import Batch
from dvindex.core.columns import coded, group, is_in, join, strings, to_numpy
from dvindex.core.parse import Parse
from dvindex.core.text import UNIVERSAL_TAGS
from dvindex.grammar.rules import LABEL, POS, Labeller, among
from dvindex.grammar.scheme import LABELS, PROMOTING, UNKNOWN, Scheme

_NOMINAL = among(POS, "NOUN PROPN PRON NUM DET SYM X")
_FUNCTION_LABEL = np.array([LABEL[label.removeprefix("under:")] for label in LABELS], np.int8)
# What a vague modifier is, by its part of speech: under a nominal, and under anything else.
_MODIFIERS = {
    "ADJ": ("amod", "advmod"), "ADV": ("advmod", "advmod"), "PART": ("advmod", "advmod"),
    "NUM": ("nummod", "obl"), "DET": ("det", "obl"), "VERB": ("acl", "advcl"), "AUX": ("acl", "advcl"),
    "PUNCT": ("punct", "punct"), "CCONJ": ("cc", "cc"), "SCONJ": ("mark", "mark"), "INTJ": ("dep", "dep"),
}  # fmt: skip
_MODIFIER = np.array([[LABEL[label] for label in _MODIFIERS.get(tag, ("nmod", "obl"))] for tag in UNIVERSAL_TAGS])


def canonical_batch(parse: Parse, scheme: Scheme) -> Batch:
    graph = _Graph(parse, scheme)
    if scheme.name != UNKNOWN:
        graph.head_names_by_last_word()
        graph.promote_content_words()
        graph.flatten_coordination()
        graph.settle_vague_labels()
        graph.undo_passives()
        graph.join_particles()
        graph.settle_tags()
    (links, link), (more, more_link, more_words) = graph.links(), graph.more_links()
    sentences, links, more_link = parse.sentences(), pa.concat_tables([links, more]), more_link + len(links)
    return Batch(
        *graph.types(),
        links.unify_dictionaries().combine_chunks(),
        link,
        parse.starts,
        sentences,
        more_words,
        more_link,
    )


class _Graph:
    def __init__(self, parse: Parse, scheme: Scheme) -> None:
        self.parse, self.scheme, self.size = parse, scheme, len(parse.head)
        self.labeller = Labeller(parse, scheme)
        self.label, self.pos = self.labeller.apply()
        self.given_pos = self.labeller.word_pos
        self.number = np.arange(self.size)
        self.head = (self.number if scheme.name == UNKNOWN else parse.head).copy()
        self.label[self.head == self.number] = LABEL["dep"]
        self.passive = np.zeros(self.size, bool)
        none = self.number[:0]
        # Words labelled by a preposition and those prepositions; verbs and their particles.
        self.phrases, self.prepositions, self.phrasal_verbs, self.particles = none, none, none, none

    def _with(self, labels: str) -> Array:
        return np.flatnonzero(reduce(or_, (self.label == LABEL[each] for each in labels.split())))

    def _heads_of(self, labels: str) -> Array:
        return marked(self.size, self.head[self._with(labels)])

    def _first_for_each_head(self, words: Array) -> Array:
        first = np.empty(self.size, np.int32)
        heads = self.head[words]
        first[heads[::-1]] = words[::-1]  # where an index repeats, NumPy keeps the last value
        return words[first[heads] == words]

    def _chain_ends(self, words: Array, following: Array) -> Array:
        """Step from each of the words to its follower, for as long as that is one of the words."""
        place = np.full(self.size, -1, np.int32)
        place[words] = own = np.arange(len(words))
        step = place[following]
        return following[follow(np.where(step >= 0, step, own))]

    def head_names_by_last_word(self) -> None:
        parts = self._with("flat")
        if len(parts):
            self.head[parts] = self._chain_ends(parts, self.head[parts])
            self.label[parts] = LABEL["compound"]
            last = self._first_for_each_head(parts[::-1])
            self.label[last[last > self.head[last]]] = LABEL["under:compound"]

    def promote_content_words(self) -> None:
        """A content word takes the place of the function words above it, and their other dependents."""
        candidates = np.flatnonzero(self.label >= LABEL[PROMOTING[0]])
        if not len(candidates):
            return
        promoted = self._first_for_each_head(candidates)
        function_labels = _FUNCTION_LABEL[self.label[promoted]]
        self.label[candidates] = LABEL["mod"]
        functions = self.head[promoted]
        content = self.number.copy()
        content[functions] = self._chain_ends(functions, promoted)
        tops = functions[~marked(self.size, promoted)[functions]]
        top_labels, top_heads = self.label[tops], self.head[tops]
        self.head = content.take(self.head)
        self.head[functions], self.label[functions] = content[functions], function_labels
        self.head[content[tops]], self.label[content[tops]] = content[top_heads], top_labels

    def flatten_coordination(self) -> None:
        """Every conjunct and conjunction hangs from the first conjunct."""
        conjuncts, conjunctions = self._with("conj"), self._with("cc")
        self.head[conjuncts] = self._chain_ends(conjuncts, self.head[conjuncts])
        low = conjunctions[self.label[self.head[conjunctions]] == LABEL["conj"]]
        self.head[low] = self.head[self.head[low]]

    def settle_vague_labels(self) -> None:
        """Decide by the parts of speech what the scheme leaves open, and find each phrase's preposition."""
        markers = self._first_for_each_head(self._with("case"))
        has_marker = marked(self.size, self.head[markers])
        vague = self._with("mod comp obl nmod")
        label, pos = self.label[vague], self.pos[vague]
        under_other = (~_NOMINAL[self.pos[self.head[vague]]]).view(np.int8)
        clause = (among(POS, "VERB AUX")[pos] | self._heads_of("cop")[vague]) & (label >= LABEL["mod"])
        nominal = _MODIFIER[POS["NOUN"]][under_other]
        settled = np.where(label == LABEL["mod"], _MODIFIER[pos, under_other], nominal)
        settled[label == LABEL["comp"]] = LABEL["obj"]
        settled = np.where(has_marker[vague], nominal, settled)
        settled[clause] = _MODIFIER[POS["VERB"]][under_other[clause]]
        complements = np.flatnonzero(clause & (label == LABEL["comp"]) & (under_other == 1))
        if len(complements):
            finite = self._heads_of("nsubj nsubj:pass")[vague[complements]]
            settled[complements] = np.where(finite, LABEL["ccomp"], LABEL["xcomp"])
        self.label[vague] = settled
        self.prepositions = markers[among(LABEL, "obl nmod")[self.label[self.head[markers]]]]
        self.phrases = self.head[self.prepositions]

    def undo_passives(self) -> None:
        """A passive's subject is its object, and its agent is its subject."""
        type_ = self.parse.type
        voiced = self.labeller.types_with("features", "Voice=*Pass*")
        by_features = voiced.take(type_) & ~self._heads_of("obj") if voiced.any() else False
        passive = self._heads_of("aux:pass nsubj:pass") | by_features
        subjects = self._with("nsubj nsubj:pass")
        subjects = subjects[passive[self.head[subjects]]]
        by = self.labeller.types_with("lemma", self.scheme.agent_markers)[type_[self.prepositions]]
        by &= passive[self.head[self.phrases]] & (self.label[self.phrases] == LABEL["obl"])
        by &= self.pos[self.phrases] != POS["NUM"]  # finished by 2010
        agents = np.concatenate([self._with("agent"), self.phrases[by]])
        self.phrases, self.prepositions = self.phrases[~by], self.prepositions[~by]
        self.label[subjects], self.label[agents] = LABEL["obj"], LABEL["nsubj"]
        self.passive[subjects] = self.passive[agents] = True
        self.label[self._with("aux:pass")] = LABEL["aux"]

    def join_particles(self) -> None:
        particles = self._with("prt")
        on_verb = among(POS, "VERB AUX")[self.pos[self.head[particles]]]
        self.label[particles] = LABEL["advmod"]
        self.particles = self._first_for_each_head(particles[on_verb])
        self.label[self.particles] = LABEL["prt"]
        self.phrasal_verbs = self.head[self.particles]
        # A joined particle is no word of its own, so what hung from it hangs from the verb.
        owner = self.number.copy()
        owner[self.particles] = self._chain_ends(self.particles, self.phrasal_verbs)
        self.head = owner.take(self.head)

    def settle_tags(self) -> None:
        """Tag sets disagree on auxiliaries and prepositions, so the edge decides."""
        verbs = np.flatnonzero((self.pos == POS["VERB"]) | (self.pos == POS["AUX"]))
        helping = among(LABEL, "aux cop")[self.label[verbs]]
        self.pos[verbs] = np.where(helping, POS["AUX"], POS["VERB"])
        self.pos[self.prepositions[among(POS, "SCONJ PART")[self.pos[self.prepositions]]]] = POS["ADP"]

    def types(self) -> tuple[pa.Table, Array]:
        """The file's types, and a new one for each that has another tag or a particle in this graph."""
        labeller, given = self.labeller, self.parse.type
        count = len(labeller.lemmas)
        differs = self.pos != self.given_pos
        differs[self.phrasal_verbs] = True
        changed = np.flatnonzero(differs)
        particle = np.full(len(changed), count)
        particle[np.searchsorted(changed, self.phrasal_verbs)] = given[self.particles]
        codes, chosen = group([given[changed], particle, self.pos[changed]])
        example = changed[chosen]
        type_ = given.astype(np.int32)
        type_[changed] = count + codes
        base = np.concatenate([np.arange(count), given[example]])
        tags = strings(UNIVERSAL_TAGS)
        table = self.parse.types.set_column(1, "lemma", labeller.lemmas).take(base)
        table = table.append_column("pos", coded(labeller.type_pos[base], tags))
        table = table.append_column(
            "canonical_pos", coded(np.concatenate([labeller.type_pos, self.pos[example]]), tags)
        )
        phrasal = self._phrasal_lemmas(given[example], particle[chosen])
        which = np.concatenate([np.full(count, len(phrasal)), np.arange(len(phrasal))])
        return table.append_column("phrasal", coded(which, pa.concat_arrays([phrasal, strings([""])]))), type_

    def _phrasal_lemmas(self, verb_types: Array, particle_types: Array) -> pa.Array:
        labeller = self.labeller
        has_particle = particle_types < len(labeller.lemmas)
        particle_types = np.where(has_particle, particle_types, 0)
        verbs, particles = labeller.lemmas.take(verb_types), labeller.words.take(particle_types)
        prefixed = labeller.types_with("tag", "PTKVZ VZ*")[particle_types]
        prefixed |= is_in(particles, self.scheme.prefix_particles.split())
        joined = pc.if_else(prefixed, join(particles, verbs), join(verbs, " ", particles))
        # Some treebanks put the particle into the lemma themselves, as in op_bellen.
        return pc.if_else(has_particle & ~to_numpy(pc.match_substring(verbs, "_")), joined, "")

    def links(self) -> tuple[pa.Table, Array]:
        """The distinct links, and each word's place among them."""
        parse = self.parse
        used, which = renumber(parse.type[self.prepositions], len(self.labeller.lemmas))
        prepositions = self.labeller.words.take(used)
        names = pa.concat_arrays([strings(LABELS), join("obl:", prepositions), join("nmod:", prepositions)])
        name = self.label.astype(np.int32)
        name[self.phrases] = len(LABELS) + which + len(used) * (self.label[self.phrases] == LABEL["nmod"])
        head, canonical_head = (
            np.subtract(heads, self.number, dtype=np.int16, casting="unsafe") for heads in (parse.head, self.head)
        )
        relation = coded(parse.relation, strings(parse.relations))
        return _distinct_links(relation, head, coded(name, names), canonical_head, self.passive, parse.space_after)

    def more_links(self) -> tuple[pa.Table, Array, Array]:
        """The same for edges beyond one head a word, and their dependents."""
        more, prepositions = self.parse.more_edges, self.prepositions
        before, after = (len(prepositions), 0), (0, len(more.head))  # the prepositions' edges come first
        relation = coded(np.pad(more.relation + 1, before), strings(["", *self.parse.relations]))
        canonical = coded(np.pad(np.ones_like(prepositions), after), strings(["", "prep"]))
        head = np.pad(more.head - more.dependent, before).astype(np.int16)
        canonical_head = np.pad(self.head[self.phrases] - prepositions, after).astype(np.int16)
        links = _distinct_links(
            relation, head, canonical, canonical_head, np.zeros(len(head), bool), np.ones(len(head), bool)
        )
        return *links, np.concatenate([prepositions, more.dependent])


def _distinct_links(
    relation: pa.Array, head: Array, canonical: pa.Array, canonical_head: Array, passive: Array, space_after: Array
) -> tuple[pa.Table, Array]:
    flags = passive.view(np.int8) + 2 * space_after.view(np.int8)
    link, example = group([canonical.indices, relation.indices, flags, head, canonical_head])
    canonical = canonical.take(example)
    table = {
        "relation": relation.take(example),
        "head": head[example],
        "canonical": canonical,
        "canonical_head": canonical_head[example],
        "passive": passive[example],
        "implied": np.zeros(len(example), bool),
        "in_sketch": (canonical_head[example] != 0) & ~is_in(canonical, ["punct", "prt", "prep"]),
        "space_after": space_after[example],
        "multiword": coded(np.zeros(len(example)), strings([""])),
    }
    return pa.table(table), link
