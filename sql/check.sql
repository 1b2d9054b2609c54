-- The ledger against the stored sentences. Each row counts the faults of one kind.
SELECT 'sizes of sources' AS name, count(*) AS differences
FROM dv_sources AS f
FULL JOIN (
    SELECT source_id, count(*) AS sentences, sum(tokens) AS tokens, min(sentence_id) AS first, max(sentence_id) AS last
    FROM dv_sentences LEFT JOIN dv_documents USING (document_id)
    GROUP BY source_id
) AS s USING (source_id)
WHERE (f.sentences, f.tokens) IS DISTINCT FROM (coalesce(s.sentences, 0), coalesce(s.tokens, 0))
    OR s.first <> f.first_sentence OR s.last <> f.first_sentence + f.sentences - 1
UNION ALL
SELECT 'paths of sources', count(*)
FROM dv_sources AS f FULL JOIN dv_paths AS p USING (source_id)
WHERE f.digest IS NULL OR p.path IS NULL
UNION ALL
SELECT 'contents held once', count(*) - count(DISTINCT digest) FROM dv_sources
UNION ALL
SELECT 'documents of sources', count(*) FROM dv_documents ANTI JOIN dv_sources USING (source_id)
UNION ALL
SELECT 'words of sentences', count(*)
FROM dv_sentences AS s
FULL JOIN (
    SELECT sentence_id, count(*) AS words, sum(position) AS positions, min(document_id) AS first, max(document_id) AS last
    FROM dv_words SEMI JOIN dv_types USING (type_id) SEMI JOIN dv_links USING (link_id) GROUP BY sentence_id
) AS w USING (sentence_id)
WHERE (w.words, w.positions, w.first, w.last)
    IS DISTINCT FROM (s.tokens, s.tokens::BIGINT * (s.tokens + 1) // 2, s.document_id, s.document_id)
