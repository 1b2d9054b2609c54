-- Every association measure, written once: this query is the `association` view, and matrices and
-- sketches run it over their own counts.
--
-- k is the cell, r its target's sum, c its basis element's sum and n the total. All are whole
-- multiples of 1 / scale, so a cell that is exactly as expected scores exactly 0.
SELECT
    * EXCLUDE (k, r, c, n, scale, r_in_relation, n_in_relation),
    (k > 0)::DOUBLE AS "binary",
    ln(1 + frequency) AS log,
    g2 * (k * n > r * c)::DOUBLE AS positive_g2,
    ln(1 + g2 * (k * n > r * c)::DOUBLE) AS log_g2,
    greatest(pmi, 0) AS ppmi,
    ln(k * n_in_relation / (r_in_relation * c)) AS lin_mi,
    frequency * pmi AS lmi,
    (k * n - r * c) / (n * sqrt(k * scale)) AS t_score,
    14 + log2(2 * k / (r + c)) AS log_dice
FROM (
    SELECT
        *,
        k / scale AS frequency,
        r * c / n / scale AS expected,
        -- Observed × ln(observed / expected) over the four cells. Products of whole numbers are 0
        -- or at least 1, so `greatest` only touches an empty cell, whose term stays 0.
        greatest(0, 2 * (
            k * ln(k * n / (r * c))
            + (r - k) * ln(greatest((r - k) * n, 1) / greatest(r * (n - c), 1))
            + (c - k) * ln(greatest((c - k) * n, 1) / greatest((n - r) * c, 1))
            + (n - r - c + k) * ln(greatest((n - r - c + k) * n, 1) / greatest((n - r) * (n - c), 1))
        ) / scale) AS g2,
        ln(k * n / (r * c)) AS pmi
    FROM dv_contingency
)
