WITH RECURSIVE family AS (
    SELECT $1::oid AS oid
    UNION
    SELECT i.inhrelid FROM pg_catalog.pg_inherits i JOIN family ON i.inhparent = family.oid
)
SELECT json_build_object(
    'is_view', c.relkind = 'v',
    'is_remote', EXISTS (
        SELECT FROM family JOIN pg_catalog.pg_class member USING (oid) WHERE member.relkind = 'f'),
    -- A key binds the partitions of a table, but not tables that inherit from it.
    'primary_key', ARRAY(
        SELECT a.attname
        FROM pg_catalog.pg_constraint k, unnest(k.conkey) WITH ORDINALITY AS key (attnum, place)
        JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = key.attnum
        WHERE k.conrelid = c.oid AND k.contype = 'p'
          AND (c.relkind = 'p' OR (SELECT count(*) FROM family) = 1)
        ORDER BY key.place),
    'address', ARRAY(
        SELECT a.attname FROM pg_catalog.pg_attribute a
        WHERE a.attrelid = c.oid AND a.attnum < 0
          AND a.attname IN ('gp_segment_id', 'tableoid', 'ctid')
          AND has_table_privilege(c.oid, 'SELECT')
        ORDER BY a.attnum),
    'columns', ARRAY(
        SELECT json_build_object(
            'name', a.attname,
            'quoted', quote_ident(a.attname),
            'type_name', base.typname,
            'type_schema', (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = base.typnamespace),
            'category', base.typcategory,
            'modifier', greatest(a.atttypmod, t.typtypmod),
            'readable', has_column_privilege(c.oid, a.attnum, 'SELECT'),
            'generated', (
                SELECT pg_get_expr(d.adbin, d.adrelid, true) FROM pg_catalog.pg_attrdef d
                WHERE a.attgenerated = 's' AND d.adrelid = c.oid AND d.adnum = a.attnum))
        FROM pg_catalog.pg_attribute a
        JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
        JOIN pg_catalog.pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
        WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
        ORDER BY a.attnum),
    -- One entry for each key of each index that could serve a search.
    'indexes', ARRAY(
        SELECT json_build_object(
            'name', index.relname,
            'method', am.amname,
            'key', pg_get_indexdef(index.oid, place, true),
            'place', place,
            'partial', i.indpred IS NOT NULL,
            'operators', ARRAY(
                SELECT o.oprname
                FROM pg_catalog.pg_opclass class
                JOIN pg_catalog.pg_amop m ON m.amopfamily = class.opcfamily
                JOIN pg_catalog.pg_operator o ON o.oid = m.amopopr
                WHERE class.oid = i.indclass[place - 1]),
            'lists', (
                SELECT option_value::int FROM pg_options_to_table(index.reloptions)
                WHERE am.amname = 'ivfflat' AND option_name = 'lists'))
        FROM family
        JOIN pg_catalog.pg_index i ON i.indrelid = family.oid AND i.indisvalid
        JOIN pg_catalog.pg_class index ON index.oid = i.indexrelid
        JOIN pg_catalog.pg_am am ON am.oid = index.relam,
        generate_series(1, i.indnkeyatts) AS place
        WHERE am.amname NOT IN ('btree', 'hash', 'brin')
          AND (family.oid = c.oid OR NOT index.relispartition OR NOT EXISTS (
              SELECT FROM pg_catalog.pg_inherits link
              JOIN pg_catalog.pg_index parent ON parent.indexrelid = link.inhparent
              WHERE link.inhrelid = index.oid AND parent.indisvalid))
        ORDER BY family.oid <> c.oid, i.indpred IS NOT NULL, index.relname))
FROM pg_catalog.pg_class c
WHERE c.oid = $1
