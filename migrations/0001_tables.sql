-- The stored tables. They are private: programs read the views. None has a key, since an index on
-- the large ones would cost more than all the rest of an ingest. Large columns name their compression, or
-- DuckDB would try each method on every write; distinct words gain little from any, and would be slower to find.

CREATE TABLE dv_index (
    format_version INTEGER NOT NULL,
    fingerprint VARCHAR NOT NULL,  -- of the corpus: equal in indexes with equal content
    revision VARCHAR NOT NULL      -- random; changes with the corpus, and keys the caches
);
INSERT INTO dv_index VALUES (0, '', '');

-- A source is one content. It counts once, for as long as any path names it.
CREATE TABLE dv_sources (
    source_id INTEGER NOT NULL,
    digest VARCHAR NOT NULL,
    options VARCHAR NOT NULL,  -- JSON: how the user asked for it to be read
    given VARCHAR NOT NULL,    -- JSON: the user's metadata by document name; "" is every document
    format VARCHAR NOT NULL,
    scheme VARCHAR NOT NULL,
    first_sentence BIGINT NOT NULL,  -- its sentence ids are consecutive
    sentences BIGINT NOT NULL,
    tokens BIGINT NOT NULL
);
CREATE TABLE dv_paths (path VARCHAR NOT NULL, source_id INTEGER NOT NULL, stamp VARCHAR);
CREATE TABLE dv_rejects (source_id INTEGER NOT NULL, line BIGINT NOT NULL, cause VARCHAR NOT NULL);
CREATE TABLE dv_documents (
    document_id BIGINT NOT NULL,
    source_id INTEGER NOT NULL,
    name VARCHAR,
    meta MAP(VARCHAR, VARCHAR),
    given MAP(VARCHAR, VARCHAR)
);

-- A word is two numbers: what it is (a type) and how it hangs in the sentence (a link).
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
    word VARCHAR NOT NULL USING COMPRESSION uncompressed  -- the lemma, normalised
);
-- Heads are offsets from the word; 0 is none.
CREATE TABLE dv_links (
    link_id INTEGER NOT NULL,
    relation VARCHAR NOT NULL,
    head SMALLINT NOT NULL,
    canonical VARCHAR NOT NULL,
    canonical_head SMALLINT NOT NULL,
    governor SMALLINT NOT NULL,  -- for a preposition, the word that its phrase modifies
    passive BOOLEAN NOT NULL,
    space_after BOOLEAN NOT NULL
);
CREATE TABLE dv_sentences (
    sentence_id BIGINT NOT NULL,
    document_id BIGINT NOT NULL,
    tokens SMALLINT NOT NULL,
    types INTEGER[] NOT NULL,
    links INTEGER[] NOT NULL,
    text VARCHAR,
    meta MAP(VARCHAR, VARCHAR),
    extra STRUCT(head INTEGER, dependent INTEGER, relation VARCHAR)[]  -- edges beyond one head a word
);

-- Spaces that differ only in weighting share a counting; a joined space has several.
CREATE TABLE dv_spaces (space VARCHAR NOT NULL, definition VARCHAR NOT NULL);
CREATE TABLE dv_parts (space VARCHAR NOT NULL, part INTEGER NOT NULL, counts_id INTEGER NOT NULL, prefix VARCHAR NOT NULL);
CREATE TABLE dv_countings (
    counts_id INTEGER NOT NULL,
    definition VARCHAR NOT NULL,
    scale BIGINT NOT NULL,    -- frequency = count / scale, so that counts are whole
    version INTEGER NOT NULL  -- of the code that counted
);

-- Targets, context words and relation labels. Term 0 is the empty one.
CREATE TABLE dv_terms (term_id INTEGER NOT NULL, word VARCHAR NOT NULL USING COMPRESSION uncompressed, pos VARCHAR NOT NULL);
INSERT INTO dv_terms VALUES (0, '', '');

-- The fact table and its marginals. Each update appends one sorted run, negative for a removal,
-- and readers sum the runs. A basis element is a relation and a context.
CREATE TABLE dv_cells (
    counts_id INTEGER NOT NULL USING COMPRESSION rle,
    run INTEGER NOT NULL USING COMPRESSION rle,
    target INTEGER NOT NULL USING COMPRESSION rle,
    relation INTEGER NOT NULL USING COMPRESSION bitpacking,
    context INTEGER NOT NULL USING COMPRESSION bitpacking,
    count BIGINT NOT NULL USING COMPRESSION bitpacking
);
CREATE TABLE dv_target_sums (
    counts_id INTEGER NOT NULL, run INTEGER NOT NULL,
    target INTEGER NOT NULL, count BIGINT NOT NULL, tokens BIGINT NOT NULL
);
CREATE TABLE dv_basis_sums (
    counts_id INTEGER NOT NULL, run INTEGER NOT NULL,
    relation INTEGER NOT NULL, context INTEGER NOT NULL, count BIGINT NOT NULL
);
CREATE TABLE dv_relation_sums (counts_id INTEGER NOT NULL, run INTEGER NOT NULL, relation INTEGER NOT NULL, count BIGINT NOT NULL);
CREATE TABLE dv_runs (counts_id INTEGER NOT NULL, run INTEGER NOT NULL, of_table VARCHAR NOT NULL, size BIGINT NOT NULL);
