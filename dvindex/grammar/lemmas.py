"""From a treebank's lemma conventions to the words of a dictionary."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dvindex.core.arrays import Array, offsets
from dvindex.core.columns import flat, is_in, join, matches, strings, to_numpy, unbracketed
from dvindex.grammar.language import Language

_PLACEHOLDERS = ("-PRON-", "-pron-", "@card@", "@ord@")


class Lemmas(NamedTuple):
    """For each type."""

    words: pa.Array
    postpositions: pa.Array | None  # one that is written as part of the word, or ""


def clean_lemmas(types: pa.Table, lemmas: pa.Array, is_verb: Array, language: Language) -> Lemmas:
    # Every convention adds a mark or a digit, so a lemma of letters alone needs no look.
    is_marked = ~to_numpy(pc.utf8_is_alpha(lemmas))
    words, forms = lemmas.filter(is_marked), flat(types["form"]).filter(is_marked)
    words = unbracketed(pc.if_else(is_in(words, _PLACEHOLDERS), pc.utf8_lower(forms), words))
    for rule in language.lemmas:
        fits = matches(words, rule["pattern"])
        if fits.any():
            fits &= ~matches(forms, rule["unless_form"])
            changed = pc.replace_substring_regex(words.filter(fits), rule["pattern"], rule["becomes"])
            words = pc.replace_with_mask(words, fits, changed)
    if language.compound_mark:
        words = _closed_compounds(words, forms, is_verb[is_marked], language)
    postpositions = None
    if language.morphemes:
        tags = pc.cast(flat(types["xpos"]).filter(is_marked), pa.string())
        words, found = _stems(words, forms, tags, language.morphemes)
        postpositions = pc.replace_with_mask(pa.repeat("", len(lemmas)), is_marked, found)
    words = pc.if_else(pc.equal(words, ""), lemmas.filter(is_marked), words)
    return Lemmas(pc.replace_with_mask(lemmas, is_marked, words), postpositions)


def _closed_compounds(words: pa.Array, forms: pa.Array, is_verb: Array, language: Language) -> pa.Array:
    """A mark that the form has too, as in C#, is part of the word."""
    mark = language.compound_mark
    has_parts = matches(words, rf"[\pL\d-]{re.escape(mark)}[\pL\d]") & ~to_numpy(pc.match_substring(forms, mark))
    is_linked = has_parts & ~is_verb & (language.linking_letters | to_numpy(pc.match_substring(forms, "-")))
    pairs = zip(words.filter(is_linked).to_pylist(), forms.filter(is_linked).to_pylist(), strict=True)
    linked = strings([_linked(word.split(mark), form.lower()) for word, form in pairs])
    return pc.replace_with_mask(pc.if_else(has_parts, pc.replace_substring(words, mark, ""), words), is_linked, linked)


def _linked(parts: list[str], form: str) -> str:
    """The parts with the hyphens and letters that the form has between them: vrouw_wijding is vrouwenwijding."""
    word = parts[0]
    for part in parts[1:]:
        for beginning in (part, part[:3], part[:2]):
            place = form.find(beginning.lower(), max(len(word) - 2, 1), len(word) + 4 + len(beginning))
            if place >= 0:
                word = word + form[len(word) : place] if form[:place].startswith(word.lower()) else form[:place]
                break
        word += part
    return word


def _stems(words: pa.Array, forms: pa.Array, tags: pa.Array, rules: dict[str, str]) -> tuple[pa.Array, pa.Array]:
    """Lemmas that list their morphemes, as 학교+에 with the tags NNG+JKB: the stem, and any postposition."""
    is_split = matches(words, r"^[^+]+(\+[^+]+)+$") & ~matches(forms, r"\+")
    parts, part_tags = (pc.split_pattern(column.filter(is_split), "+") for column in (words, tags))
    sizes, tag_counts = (to_numpy(pc.list_value_length(column)) for column in (parts, part_tags))
    starts, owner = offsets(sizes), np.repeat(np.arange(len(sizes)), sizes)
    rank = np.arange(len(owner)) - starts[owner]
    # Without a tag for each morpheme, all but the first are taken for endings.
    is_tagged = (sizes == tag_counts)[owner]
    morphemes, tag = parts.flatten(), part_tags.flatten().take(offsets(tag_counts)[owner] + rank * is_tagged)
    described = join(morphemes, "/", tag)
    endings_so_far = np.cumsum((matches(described, rules["endings"]) | ~is_tagged) & (rank > 0))
    in_stem = endings_so_far == endings_so_far[starts[owner]]
    bounds = offsets(np.bincount(owner[in_stem], minlength=len(sizes)))
    stems = pc.binary_join(pa.ListArray.from_arrays(bounds.astype(np.int32), morphemes.filter(in_stem)), "")
    is_verb = matches(described.filter(in_stem).take(bounds[1:] - 1), rules["verbs"])
    stems = pc.if_else(is_verb, join(stems, rules["infinitive"]), stems)
    found = np.flatnonzero(matches(described, rules["postpositions"]) & ~in_stem)[::-1]
    first = np.full(len(sizes), len(owner))
    first[owner[found]] = found
    postpositions = pa.concat_arrays([morphemes, strings([""])]).take(first)
    return (
        pc.replace_with_mask(words, is_split, stems),
        pc.replace_with_mask(pa.repeat("", len(words)), is_split, postpositions),
    )


def phrasal_verbs(verbs: pa.Array, forms: pa.Array, particles: pa.Array, styles: list[str]) -> pa.Array:
    """Each verb with its particle, which some treebanks have put into the lemma already."""

    def phrasal(verb: str, form: str, particle: str, style: str) -> str:
        if style == "prefix":
            # "ruft ... an" may have the lemma anrufen, but "zuckt ... zu" is a verb that happens to begin so.
            holds_it = verb.lower().startswith(particle) and not form.lower().startswith(particle)
            return verb if holds_it else particle + verb
        rest = " ".join(part for part in re.split("[_ ]", verb) if part.lower() != particle) or verb
        return f"{rest} {particle}" if style == "after" else f"{particle} {rest}"

    return strings(list(map(phrasal, verbs.to_pylist(), forms.to_pylist(), particles.to_pylist(), styles, strict=True)))
