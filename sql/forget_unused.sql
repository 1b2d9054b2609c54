-- Dictionary rows that only removed files or dropped spaces used. Run it after all runs are folded.
DELETE FROM dv_types WHERE type_id NOT IN (SELECT DISTINCT unnest(types) FROM dv_sentences);
DELETE FROM dv_links WHERE link_id NOT IN (SELECT DISTINCT unnest(links) FROM dv_sentences);
DELETE FROM dv_terms WHERE term_id NOT IN (
    SELECT 0
    UNION SELECT target FROM dv_target_sums
    UNION SELECT relation FROM dv_basis_sums
    UNION SELECT context FROM dv_basis_sums
);
