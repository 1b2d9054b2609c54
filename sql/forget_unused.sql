-- Dictionary rows that only removed files or dropped spaces used. Run it after all runs are folded.
DELETE FROM dv_types WHERE type_id NOT IN (SELECT DISTINCT type_id FROM dv_words);
DELETE FROM dv_links WHERE link_id NOT IN (SELECT DISTINCT link_id FROM dv_edges);
DELETE FROM dv_lemmas WHERE lemma_id NOT IN (SELECT 0 UNION SELECT lemma_id FROM dv_types);
DELETE FROM dv_terms WHERE term_id NOT IN (
    SELECT 0
    UNION SELECT target FROM dv_target_sums
    UNION SELECT relation FROM dv_basis_sums
    UNION SELECT context FROM dv_basis_sums
);
