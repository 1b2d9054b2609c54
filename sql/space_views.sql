-- The spaces and their counts. The `association` view is made from core/measures.py.

CREATE OR REPLACE VIEW spaces AS
SELECT
    space,
    definition ->> 'preset' AS preset,
    definition ->> 'context' AS context,
    definition ->> 'graph' AS graph,
    definition ->> 'value' AS value,
    definition ->> 'basis' AS basis,
    definition ->> 'targets' AS targets,
    definition ->> '$.where[*]' AS subcorpus,
    definition ->> 'association' AS association,
    definition ->> 'similarity' AS similarity,
    nullif((definition ->> 'dimensions')::INTEGER, 0) AS dimensions,
    (definition ->> 'min_count')::INTEGER AS min_count,
    nullif((definition ->> 'svd')::INTEGER, 0) AS svd,
    definition::JSON AS definition
FROM dv_spaces;

CREATE OR REPLACE VIEW dv_scaled_parts AS
SELECT space, prefix, counts_id, scale, prefix = '' AND contains(definition, '"basis": "word"') AS has_bare_words
FROM dv_parts JOIN dv_countings USING (counts_id);

-- The words are joined before the runs are summed, so that a filter on a word reaches the fact table.
-- Where a basis element is a bare word, a filter on it does too, so those spaces have a view of their own.
CREATE OR REPLACE VIEW dv_word_cells AS
SELECT
    p.space, t.word AS target, nullif(t.pos, '') AS target_pos, b.word AS basis,
    c.counts_id, c.target AS target_id, c.relation, c.context, p.scale, sum(c.count)::BIGINT AS count
FROM dv_cells AS c
JOIN dv_scaled_parts AS p ON p.counts_id = c.counts_id AND p.has_bare_words
JOIN dv_terms AS t ON t.term_id = c.target
JOIN dv_terms AS b ON b.term_id = c.context
GROUP BY ALL HAVING sum(c.count) <> 0;

CREATE OR REPLACE VIEW dv_other_cells AS
SELECT
    cell.space, cell.target, cell.target_pos, concat(cell.prefix, r.word, b.word, '/' || nullif(b.pos, '')) AS basis,
    cell.counts_id, cell.target_id, cell.relation, cell.context, cell.scale, cell.count
FROM (
    SELECT
        p.space, p.prefix, t.word AS target, nullif(t.pos, '') AS target_pos,
        c.counts_id, c.target AS target_id, c.relation, c.context, p.scale, sum(c.count)::BIGINT AS count
    FROM dv_cells AS c
    JOIN dv_scaled_parts AS p ON p.counts_id = c.counts_id AND NOT p.has_bare_words
    JOIN dv_terms AS t ON t.term_id = c.target
    GROUP BY ALL HAVING sum(c.count) <> 0
) AS cell
JOIN dv_terms AS r ON r.term_id = cell.relation
JOIN dv_terms AS b ON b.term_id = cell.context;

CREATE OR REPLACE VIEW cooccurrence AS
SELECT space, target, target_pos, basis, count::DOUBLE / scale AS frequency
FROM (SELECT * FROM dv_word_cells UNION ALL SELECT * FROM dv_other_cells);

CREATE OR REPLACE VIEW target_marginals AS
SELECT space, target, target_pos, list_sum(list_sort(list(frequency))) AS frequency
FROM (
    SELECT p.space, p.part, t.word AS target, nullif(t.pos, '') AS target_pos, sum(s.count)::DOUBLE / any_value(k.scale) AS frequency
    FROM dv_target_sums AS s
    JOIN dv_terms AS t ON t.term_id = s.target
    JOIN dv_parts AS p USING (counts_id)
    JOIN dv_countings AS k USING (counts_id)
    GROUP BY p.space, p.part, t.word, t.pos
    HAVING sum(s.count) <> 0
)
GROUP BY space, target, target_pos;

CREATE OR REPLACE VIEW basis_marginals AS
SELECT p.space, concat(p.prefix, r.word, b.word, '/' || nullif(b.pos, '')) AS basis, s.count::DOUBLE / k.scale AS frequency
FROM (SELECT counts_id, relation, context, sum(count) AS count FROM dv_basis_sums GROUP BY ALL HAVING sum(count) <> 0) AS s
JOIN dv_parts AS p USING (counts_id)
JOIN dv_countings AS k USING (counts_id)
JOIN dv_terms AS r ON r.term_id = s.relation
JOIN dv_terms AS b ON b.term_id = s.context;

-- What the measures need for each cell.
CREATE OR REPLACE VIEW dv_contingency AS
SELECT
    cell.space, cell.target, cell.target_pos, cell.basis,
    cell.count::DOUBLE AS k, cell.count_in_row::DOUBLE AS r,
    -- Correlated, so that one word's rows sum only their own basis elements.
    (
        SELECT sum(b.count) FROM dv_basis_sums AS b
        WHERE b.counts_id = cell.counts_id AND b.relation = cell.relation AND b.context = cell.context
    )::DOUBLE AS c,
    total.count::DOUBLE AS n, cell.scale,
    cell.count_in_relation::DOUBLE AS r_in_relation, total.count_in_relation::DOUBLE AS n_in_relation
FROM (
    SELECT own.*, sum(s.count) AS count_in_row, sum(s.count) AS count_in_relation
    FROM dv_word_cells AS own JOIN dv_target_sums AS s ON s.counts_id = own.counts_id AND s.target = own.target_id
    GROUP BY ALL
    UNION ALL
    SELECT
        *,
        sum(count) OVER (PARTITION BY space, target, target_pos, counts_id),
        sum(count) OVER (PARTITION BY space, target, target_pos, counts_id, relation)
    FROM dv_other_cells
) AS cell
JOIN (
    SELECT counts_id, relation, sum(count) AS count_in_relation, sum(sum(count)) OVER (PARTITION BY counts_id) AS count
    FROM dv_relation_sums GROUP BY counts_id, relation
) AS total ON total.counts_id = cell.counts_id AND total.relation = cell.relation;
