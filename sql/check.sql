-- The ledger against the stored sentences. Each row counts the faults of one kind.
SELECT 'sizes of sources' AS name, count(*) AS differences
FROM dv_sources AS f
FULL JOIN (
    SELECT source_id, count(*) AS sentences, sum(len(types)) AS tokens, min(sentence_id) AS first, max(sentence_id) AS last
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
FROM (SELECT unnest(types) AS type_id, unnest(links) AS link_id FROM dv_sentences) AS w
LEFT JOIN dv_types AS t USING (type_id)
LEFT JOIN dv_links AS l USING (link_id)
WHERE t.type_id IS NULL OR l.link_id IS NULL
