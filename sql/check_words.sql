-- The words of the sentences $first to $last against those sentences, the dictionaries and each other.
WITH own AS (FROM dv_words WHERE sentence_id BETWEEN $first AND $last)
SELECT 'words of sentences' AS name, count(*) AS differences
FROM (FROM dv_sentences WHERE sentence_id BETWEEN $first AND $last) AS s
FULL JOIN (
    SELECT sentence_id, count(*) AS words, sum(position) AS positions, min(document_id) AS first, max(document_id) AS last
    FROM own GROUP BY sentence_id
) AS w USING (sentence_id)
WHERE (w.words, w.positions, w.first, w.last)
    IS DISTINCT FROM (s.tokens, s.tokens::BIGINT * (s.tokens + 1) // 2, s.document_id, s.document_id)
UNION ALL
SELECT 'heads of words', count(*)
FROM (FROM dv_edges WHERE sentence_id BETWEEN $first AND $last) AS e
LEFT JOIN dv_types AS t USING (type_id)
LEFT JOIN dv_links AS l USING (link_id)
LEFT JOIN own AS parsed ON parsed.sentence_id = e.sentence_id AND parsed.position = e.position + l.head
LEFT JOIN own AS above ON above.sentence_id = e.sentence_id AND above.position = e.position + l.canonical_head
WHERE e.head_type_id IS DISTINCT FROM parsed.type_id OR e.head_lemma_id IS DISTINCT FROM above.lemma_id
    OR e.lemma_id IS DISTINCT FROM if(l.canonical = 'prt', 0, t.lemma_id)
