-- A row for each word. Tables that updates append to are now called dv_all_NAME, and are read through the view dv_NAME.

DROP VIEW IF EXISTS dv_words;
DROP VIEW IF EXISTS dv_summed_cells;
ALTER TABLE dv_documents RENAME TO dv_all_documents;
ALTER TABLE dv_cells RENAME TO dv_all_cells;
ALTER TABLE dv_target_sums RENAME TO dv_all_target_sums;
ALTER TABLE dv_basis_sums RENAME TO dv_all_basis_sums;
ALTER TABLE dv_relation_sums RENAME TO dv_all_relation_sums;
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
    phrasal VARCHAR NOT NULL,  -- the lemma with its particle, or ''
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
    text VARCHAR NOT NULL USING COMPRESSION zstd,  -- the file's, or else spelt from the words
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

-- The rest moves format 1's two lists for each sentence into those tables.

CREATE TEMP MACRO normalised(text) AS
    nfc_normalize(lower(regexp_replace(replace(nfc_normalize(text), 'İ', 'i'), '(\pL)Σ($|\PL)', '\1ς\2', 'g')));

INSERT INTO dv_lemmas
SELECT row_number() OVER (ORDER BY min(type_id)), coalesce(nullif(phrasal, ''), lemma) AS joined, canonical_pos,
    any_value(CASE phrasal WHEN '' THEN word ELSE normalised(phrasal) END)
FROM dv_old_types GROUP BY joined, canonical_pos ORDER BY 1;

INSERT INTO dv_types
SELECT t.*, normalised(t.form), l.lemma_id
FROM dv_old_types AS t JOIN dv_lemmas AS l ON l.lemma = coalesce(nullif(t.phrasal, ''), t.lemma) AND l.pos = t.canonical_pos
ORDER BY type_id;

CREATE TEMP TABLE further_links AS
SELECT (SELECT max(link_id) FROM dv_old_links) + row_number() OVER () AS link_id, *
FROM (
    SELECT '' AS relation, 0 AS head, 'prep' AS canonical, governor AS canonical_head FROM dv_old_links WHERE governor <> 0
    UNION
    SELECT edge.relation, edge.head - edge.dependent, '', 0 FROM (SELECT unnest(extra) AS edge FROM dv_sentences)
);

INSERT INTO dv_links
SELECT link_id, relation, head, canonical, canonical_head, passive, false,
    canonical_head <> 0 AND canonical NOT IN ('punct', 'prt'), space_after, ''
FROM dv_old_links
UNION ALL
SELECT *, false, false, false, true, '' FROM further_links;

CREATE TEMP MACRO old_words(low, high) AS TABLE
SELECT w.*, t.form, CASE l.canonical WHEN 'prt' THEN 0 ELSE t.lemma_id END AS lemma_id, l.* EXCLUDE (link_id)
FROM (
    SELECT sentence_id, document_id, types, generate_subscripts(types, 1) AS position, unnest(types) AS type_id, unnest(links) AS link_id
    FROM dv_sentences WHERE sentence_id BETWEEN low AND high
) AS w JOIN dv_types AS t USING (type_id) JOIN dv_old_links AS l USING (link_id);

INSERT INTO dv_all_words
SELECT sentence_id, document_id, position, w.type_id, link_id, w.lemma_id, types[position + head], above.lemma_id
FROM old_words($first, $last) AS w JOIN dv_types AS above ON above.type_id = types[position + canonical_head]
ORDER BY sentence_id, position;

INSERT INTO dv_all_more_edges
SELECT sentence_id, document_id, position, own.type_id, link_id, own.lemma_id, types[position + head], above.lemma_id
FROM (
    SELECT sentence_id, document_id, types, position, '' AS relation, 0 AS head, governor AS canonical_head
    FROM old_words($first, $last) WHERE governor <> 0
    UNION ALL
    SELECT sentence_id, document_id, types, edge.dependent, edge.relation, edge.head - edge.dependent, 0
    FROM (SELECT *, unnest(extra) AS edge FROM dv_sentences WHERE sentence_id BETWEEN $first AND $last)
)
JOIN further_links USING (relation, head, canonical_head)
JOIN dv_types AS own ON own.type_id = types[position]
JOIN dv_types AS above ON above.type_id = types[position + canonical_head]
ORDER BY sentence_id, position;

INSERT INTO dv_all_sentences
SELECT sentence_id, document_id, tokens, coalesce(text, spelt), meta
FROM dv_sentences JOIN (
    SELECT sentence_id,
        string_agg(form || CASE WHEN space_after AND position < len(types) THEN ' ' ELSE '' END, '' ORDER BY position) AS spelt
    FROM old_words($first, $last) GROUP BY sentence_id
) USING (sentence_id)
WHERE sentence_id BETWEEN $first AND $last
ORDER BY sentence_id;

INSERT INTO dv_all_word_sums
SELECT 0, (SELECT coalesce(max(run), 0) + 1 FROM dv_runs), lemma_id, sum(tokens), sum(edges)
FROM (
    SELECT lemma_id, 1 AS tokens, in_sketch::INTEGER AS edges FROM dv_all_words JOIN dv_links USING (link_id) WHERE lemma_id <> 0
    UNION ALL
    SELECT head_lemma_id, 0, 1 FROM dv_all_words JOIN dv_links USING (link_id) WHERE in_sketch
)
GROUP BY lemma_id ORDER BY lemma_id;
INSERT INTO dv_runs SELECT 0, run, 'word_sums', count(*) FROM dv_all_word_sums GROUP BY run;
INSERT INTO dv_all_type_sums
SELECT 0, (SELECT max(run) + 1 FROM dv_runs), type_id, count(*) FROM dv_all_words WHERE lemma_id <> 0 GROUP BY type_id;
INSERT INTO dv_runs SELECT 0, run, 'type_sums', count(*) FROM dv_all_type_sums GROUP BY run;
UPDATE dv_runs SET of_table = regexp_replace(of_table, '^dv_', '');

DROP MACRO old_words;
DROP MACRO normalised;
DROP TABLE further_links;
DROP TABLE dv_sentences;
DROP TABLE dv_old_types;
DROP TABLE dv_old_links;
