-- A row for each word. Tables that updates append to are now called dv_all_NAME, and are read through the view dv_NAME.

DROP VIEW IF EXISTS dv_words;
DROP VIEW IF EXISTS dv_summed_cells;
ALTER TABLE dv_documents RENAME TO dv_all_documents;
ALTER TABLE dv_cells RENAME TO dv_all_cells;
ALTER TABLE dv_target_sums RENAME TO dv_all_target_sums;
ALTER TABLE dv_basis_sums RENAME TO dv_all_basis_sums;
ALTER TABLE dv_relation_sums RENAME TO dv_all_relation_sums;
-- The upgrade derives the new tables from the parses in these.
ALTER TABLE dv_sentences RENAME TO dv_old_sentences;
ALTER TABLE dv_types RENAME TO dv_old_types;
ALTER TABLE dv_links RENAME TO dv_old_links;
-- A space that is the unchanged preset pado-lapata takes that preset's new similarity.
UPDATE dv_spaces SET definition = replace(definition, '"similarity": "lin"', '"similarity": "lin-pmi"')
WHERE starts_with(definition, '{"preset": "pado-lapata", "context": "medium",') AND ends_with(
    definition,
    '"graph": "canonical", "value": "length", "basis": "word", "targets": "lemma-pos", "keep_case": false, '
    || '"split_particles": false, "content_words": false, "where": [], "association": "g2", "smoothing": 1.0, "shift": 1.0, '
    || '"similarity": "lin", "dimensions": 2000, "min_count": null, "stop_words": [], "svd": 0, "svd_exponent": 1.0, '
    || '"svd_skip": 0, "svd_row_weight": 0.0, "beside": []}'
);

ALTER TABLE dv_sources ADD COLUMN language VARCHAR DEFAULT '';
ALTER TABLE dv_sources ADD COLUMN outdated BOOLEAN DEFAULT false;  -- whether an ingest is to read it again
ALTER TABLE dv_sources ADD COLUMN copies VARCHAR DEFAULT '{}';  -- JSON: the metadata given to each later path

-- It has a row while a writer makes way for readers: the first ids of what that writer has not yet committed.
CREATE TABLE dv_unfinished (writer VARCHAR NOT NULL, sentence_id BIGINT NOT NULL, document_id BIGINT NOT NULL, run INTEGER NOT NULL);

-- The canonical graph's words. Lemma 0 is no word: it is that of a particle that has been joined to its verb.
CREATE TABLE dv_lemmas (
    lemma_id INTEGER NOT NULL,
    lemma VARCHAR NOT NULL USING COMPRESSION uncompressed,
    pos VARCHAR NOT NULL,
    word VARCHAR NOT NULL USING COMPRESSION uncompressed  -- the lemma, normalised
);
INSERT INTO dv_lemmas VALUES (0, '', '', '');

-- What a word is.
CREATE TABLE dv_types (
    type_id INTEGER NOT NULL,
    form VARCHAR NOT NULL USING COMPRESSION uncompressed,
    lemma VARCHAR NOT NULL USING COMPRESSION uncompressed,
    tag VARCHAR NOT NULL,  -- the file's own coarse tag
    xpos VARCHAR NOT NULL,
    features VARCHAR NOT NULL,
    pos VARCHAR NOT NULL,  -- universal
    canonical_pos VARCHAR NOT NULL,
    base VARCHAR NOT NULL,     -- the lemma without its treebank's conventions, or '' if it has none
    phrasal VARCHAR NOT NULL,  -- that with its particle, or ''
    dotless BOOLEAN NOT NULL,  -- whether its I is the capital of ı
    base_word VARCHAR NOT NULL,                                -- the base, normalised
    word VARCHAR NOT NULL USING COMPRESSION uncompressed,      -- the lemma, normalised
    spelling VARCHAR NOT NULL USING COMPRESSION uncompressed,  -- the form, normalised
    lemma_id INTEGER NOT NULL
);

-- How a word hangs in both graphs. Heads are offsets from the word; 0 is none.
CREATE TABLE dv_links (
    link_id INTEGER NOT NULL,
    relation VARCHAR NOT NULL,
    head SMALLINT NOT NULL,
    canonical VARCHAR NOT NULL,
    canonical_head SMALLINT NOT NULL,
    by_case BOOLEAN NOT NULL,  -- whether the canonical label names a case, and not a preposition
    passive BOOLEAN NOT NULL,
    implied BOOLEAN NOT NULL,
    in_sketch BOOLEAN NOT NULL,  -- whether sketches count the canonical edge
    space_after BOOLEAN NOT NULL,
    multiword VARCHAR NOT NULL  -- the spelling of the multiword token that the word is part of, or ''
);

CREATE TABLE dv_all_sentences (
    sentence_id BIGINT NOT NULL USING COMPRESSION bitpacking,
    document_id BIGINT NOT NULL USING COMPRESSION rle,
    tokens SMALLINT NOT NULL USING COMPRESSION bitpacking,
    -- The file's, or else spelt from the words. Compressed, it would take 3 ms to read any one sentence.
    text VARCHAR NOT NULL USING COMPRESSION uncompressed,
    meta MAP(VARCHAR, VARCHAR)
);

-- In corpus order. A word's two heads are repeated in its row, so that an edge needs no join.
CREATE TABLE dv_all_words (
    sentence_id BIGINT NOT NULL USING COMPRESSION rle,
    document_id BIGINT NOT NULL USING COMPRESSION rle,
    position INTEGER NOT NULL USING COMPRESSION bitpacking,
    type_id INTEGER NOT NULL USING COMPRESSION bitpacking,
    link_id INTEGER NOT NULL USING COMPRESSION bitpacking,
    lemma_id INTEGER NOT NULL USING COMPRESSION bitpacking,
    head_type_id INTEGER NOT NULL USING COMPRESSION bitpacking,  -- in the parse
    head_lemma_id INTEGER NOT NULL USING COMPRESSION bitpacking  -- in the canonical graph
);

-- A word again, for each head beyond its first. The link gives that one edge.
CREATE TABLE dv_all_more_edges (
    sentence_id BIGINT NOT NULL USING COMPRESSION bitpacking,
    document_id BIGINT NOT NULL USING COMPRESSION rle,
    position INTEGER NOT NULL USING COMPRESSION bitpacking,
    type_id INTEGER NOT NULL USING COMPRESSION bitpacking,
    link_id INTEGER NOT NULL USING COMPRESSION bitpacking,
    lemma_id INTEGER NOT NULL USING COMPRESSION bitpacking,
    head_type_id INTEGER NOT NULL USING COMPRESSION bitpacking,
    head_lemma_id INTEGER NOT NULL USING COMPRESSION bitpacking
);

-- Each lemma's tokens, and its ends of the edges that sketches count. They are kept by runs, under counts_id 0.
CREATE TABLE dv_all_word_sums (
    counts_id INTEGER NOT NULL, run INTEGER NOT NULL,
    lemma_id INTEGER NOT NULL, tokens BIGINT NOT NULL, edges BIGINT NOT NULL
);

-- Each type's tokens, likewise. They tell how often a lemma is spelt in some way.
CREATE TABLE dv_all_type_sums (counts_id INTEGER NOT NULL, run INTEGER NOT NULL, type_id INTEGER NOT NULL, tokens BIGINT NOT NULL);

UPDATE dv_sources SET outdated = format NOT IN ('text', 'spacy', 'docbin');
DELETE FROM dv_runs;
DELETE FROM dv_all_cells;
DELETE FROM dv_all_target_sums;
DELETE FROM dv_all_basis_sums;
DELETE FROM dv_all_relation_sums;
