-- The corpus as users see it.

CREATE OR REPLACE VIEW sources AS
SELECT named.path, s.format, s.scheme, s.sentences, s.tokens, named.paths, s.digest, s.source_id, s.language
FROM dv_sources AS s
JOIN (SELECT source_id, min(path) AS path, list_sort(list(path)) AS paths FROM dv_paths GROUP BY source_id) AS named
    USING (source_id);

CREATE OR REPLACE VIEW rejects AS
SELECT s.path AS source, r.line, r.cause
FROM dv_rejects AS r JOIN sources AS s USING (source_id);

CREATE OR REPLACE VIEW documents AS
SELECT
    d.document_id,
    s.path AS source,
    coalesce(d.name, parse_filename(s.path)) AS name,
    map_concat(coalesce(d.meta, MAP {}), coalesce(d.given, MAP {})) AS meta
FROM dv_documents AS d JOIN sources AS s USING (source_id);

CREATE OR REPLACE VIEW sentences AS
SELECT s.sentence_id, s.document_id, s.sentence_id - f.first_sentence + 1 AS ordinal, s.text, coalesce(s.meta, MAP {}) AS meta, s.tokens
FROM dv_sentences AS s JOIN dv_documents AS d USING (document_id) JOIN dv_sources AS f USING (source_id);

CREATE OR REPLACE VIEW tokens AS
SELECT
    w.sentence_id, w.position, t.form, t.lemma, t.pos,
    nullif(t.xpos, '') AS xpos, nullif(t.features, '') AS features, nullif(t.tag, '') AS tag, l.space_after
FROM dv_words AS w JOIN dv_types AS t USING (type_id) JOIN dv_links AS l USING (link_id);

CREATE OR REPLACE VIEW words AS
SELECT word AS lemma, pos, tokens, tokens * 1e6 / (SELECT sum(tokens) FROM dv_sources) AS per_million, documents
FROM (
    SELECT word, pos, sum(tokens)::BIGINT AS tokens FROM dv_word_sums JOIN dv_lemmas USING (lemma_id)
    GROUP BY word, pos HAVING sum(tokens) > 0
)
LEFT JOIN (
    SELECT word, pos, count(DISTINCT document_id) AS documents
    FROM dv_words JOIN dv_lemmas USING (lemma_id)
    GROUP BY word, pos
) USING (word, pos);

-- Each word once for each of its links. The edges of both graphs are among these rows.
CREATE OR REPLACE VIEW dv_edges AS SELECT * FROM dv_words UNION ALL SELECT * FROM dv_more_edges;

CREATE OR REPLACE VIEW edges AS
SELECT
    e.sentence_id, e.position + l.head AS head, e.position AS dependent, l.relation,
    h.lemma AS head_lemma, h.pos AS head_pos, d.lemma AS dependent_lemma, d.pos AS dependent_pos
FROM dv_edges AS e
JOIN dv_links AS l USING (link_id)
JOIN dv_types AS h ON h.type_id = e.head_type_id
JOIN dv_types AS d ON d.type_id = e.type_id
WHERE l.head <> 0;

-- A particle is part of its verb here, so its edge has no row.
CREATE OR REPLACE VIEW canonical_edges AS
SELECT
    e.sentence_id, e.position + l.canonical_head AS head, e.position AS dependent, l.canonical AS relation,
    h.lemma AS head_lemma, h.pos AS head_pos, d.lemma AS dependent_lemma, d.pos AS dependent_pos, l.passive, l.implied
FROM dv_edges AS e
JOIN dv_links AS l USING (link_id)
JOIN dv_lemmas AS h ON h.lemma_id = e.head_lemma_id
JOIN dv_lemmas AS d ON d.lemma_id = e.lemma_id
WHERE l.canonical_head <> 0 AND e.lemma_id <> 0;
