-- What ANALYZE found in a tsvector column or an index on one, unless the table has changed since:
-- the number of documents, their common lexemes, and the share of them that has each.
SELECT c.reltuples * (1 - s.null_frac) AS documents,
    s.most_common_elems::text::text[] AS lexemes, s.most_common_elem_freqs AS shares
FROM pgwright_analyzed asked
JOIN pg_catalog.pg_class c ON c.oid = asked.oid
-- Only constants get past the security barrier of pg_stats, to its indexes.
JOIN pg_catalog.pg_stats s ON (s.schemaname, s.tablename, s.attname) = (asked.schema, asked.relation, asked.name)
    AND s.inherited = (c.relkind = 'p')
WHERE c.reltuples > asked.fewest AND s.most_common_elems IS NOT NULL AND CASE
    WHEN c.relkind = 'p' THEN (
        SELECT sum(greatest(leaf.reltuples, 0)) / c.reltuples BETWEEN 0.9 AND 1.1
        FROM pg_partition_tree(c.oid) tree JOIN pg_catalog.pg_class leaf ON leaf.oid = tree.relid
        WHERE tree.isleaf)
    ELSE NOT c.relhassubclass
        AND pg_relation_size(c.oid) <= 1.1 * c.relpages * current_setting('block_size')::int
        -- Rows loaded in the transaction that analyzed them are all counted as later changes.
        AND (pg_stat_get_mod_since_analyze(c.oid) <= 0.2 * c.reltuples
            OR pg_stat_get_mod_since_analyze(c.oid) = pg_stat_get_tuples_inserted(c.oid))
END
