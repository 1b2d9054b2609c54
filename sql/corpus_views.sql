-- The corpus as users see it.

CREATE OR REPLACE VIEW sources AS
SELECT named.path, s.format, s.scheme, s.sentences, s.tokens, named.paths, s.digest, s.source_id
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

CREATE OR REPLACE VIEW dv_words AS
SELECT
    sentence_id, types, text,
    generate_subscripts(types, 1)::INTEGER AS position, unnest(types) AS type_id, unnest(links) AS link_id
FROM dv_sentences;

CREATE OR REPLACE VIEW tokens AS
SELECT
    w.sentence_id, w.position, t.form, t.lemma, t.pos,
    nullif(t.xpos, '') AS xpos,
    nullif(t.features, '') AS features, nullif(t.tag, '') AS tag, l.space_after
FROM dv_words AS w JOIN dv_types AS t USING (type_id) JOIN dv_links AS l USING (link_id);

-- Where the file gave no text, it is spelt from the words. As a correlated subquery, that would be
-- done for the whole corpus even when one sentence is asked for.
CREATE OR REPLACE VIEW sentences AS
SELECT
    s.sentence_id, s.document_id, s.sentence_id - f.first_sentence + 1 AS ordinal,
    coalesce(s.text, spelt.text) AS text, coalesce(s.meta, MAP {}) AS meta, s.tokens
FROM dv_sentences AS s
JOIN dv_documents AS d USING (document_id)
JOIN dv_sources AS f USING (source_id)
LEFT JOIN (
    SELECT w.sentence_id, rtrim(string_agg(t.form || CASE WHEN l.space_after THEN ' ' ELSE '' END, '' ORDER BY w.position)) AS text
    FROM dv_words AS w JOIN dv_types AS t USING (type_id) JOIN dv_links AS l USING (link_id)
    WHERE w.text IS NULL
    GROUP BY w.sentence_id
) AS spelt USING (sentence_id);

CREATE OR REPLACE VIEW words AS
SELECT
    t.word AS lemma, t.pos, count(*) AS tokens,
    count(*) * 1e6 / (SELECT sum(tokens) FROM dv_sources) AS per_million,
    count(DISTINCT w.document_id) AS documents
FROM (SELECT document_id, unnest(types) AS type_id FROM dv_sentences) AS w JOIN dv_types AS t USING (type_id)
GROUP BY t.word, t.pos;

CREATE OR REPLACE VIEW edges AS
SELECT
    e.sentence_id, e.head, e.dependent, e.relation,
    h.lemma AS head_lemma, h.pos AS head_pos, d.lemma AS dependent_lemma, d.pos AS dependent_pos
FROM (
    SELECT
        w.sentence_id, w.position + l.head AS head, w.position AS dependent, l.relation,
        w.types[w.position + l.head] AS head_type, w.type_id
    FROM dv_words AS w JOIN dv_links AS l USING (link_id)
    WHERE l.head <> 0
    UNION ALL
    SELECT sentence_id, x.head, x.dependent, x.relation, types[x.head], types[x.dependent]
    FROM (SELECT sentence_id, types, unnest(extra) AS x FROM dv_sentences WHERE extra IS NOT NULL)
) AS e
JOIN dv_types AS h ON h.type_id = e.head_type
JOIN dv_types AS d ON d.type_id = e.type_id;

-- A particle is part of its verb here, so its edge has no row.
CREATE OR REPLACE VIEW canonical_edges AS
SELECT
    w.sentence_id, w.position + l.head AS head, w.position AS dependent, l.relation,
    coalesce(nullif(h.phrasal, ''), h.lemma) AS head_lemma, h.canonical_pos AS head_pos,
    coalesce(nullif(d.phrasal, ''), d.lemma) AS dependent_lemma, d.canonical_pos AS dependent_pos,
    l.passive
FROM dv_words AS w
JOIN (
    SELECT link_id, canonical_head AS head, canonical AS relation, passive
    FROM dv_links WHERE canonical_head <> 0 AND canonical <> 'prt'
    UNION ALL
    SELECT link_id, governor, 'prep', false FROM dv_links WHERE governor <> 0
) AS l USING (link_id)
JOIN dv_types AS h ON h.type_id = w.types[w.position + l.head]
JOIN dv_types AS d ON d.type_id = w.type_id;
