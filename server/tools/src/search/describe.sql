-- The shape of the relation `found`. The select list is left open for its fingerprint.
-- `beneath` is it and what it is a view of, each with the role whose row security holds, if not the caller's.
WITH RECURSIVE beneath (oid, reader) AS (
    SELECT found.oid, NULL::oid
    UNION
    SELECT d.refobjid, CASE WHEN NOT EXISTS (
        SELECT FROM pg_options_to_table(v.reloptions)
        WHERE CASE WHEN option_name = 'security_invoker' THEN option_value::boolean END) THEN v.relowner END
    FROM beneath
    JOIN pg_catalog.pg_class v ON v.oid = beneath.oid AND v.relkind = 'v'
    JOIN pg_catalog.pg_rewrite r ON r.ev_class = v.oid AND r.ev_type = '1'
    JOIN pg_catalog.pg_depend d ON d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.objid = r.oid
        AND d.refclassid = 'pg_catalog.pg_class'::regclass AND d.refobjid <> v.oid
),
-- The planner merges a plain view into the search, so its table's indexes serve.
views AS MATERIALIZED (
    SELECT v.oid, r.ev_action::text AS tree,
        r.ev_action::text !~ ':(hasAggs|hasWindowFuncs|hasTargetSRFs) true|:(groupClause|distinctClause|limitCount|limitOffset|setOperations) [({]'
        AND NOT EXISTS (
            SELECT FROM pg_options_to_table(v.reloptions)
            WHERE CASE WHEN option_name = 'security_barrier' THEN option_value::boolean END) AS is_plain
    FROM pg_catalog.pg_class v JOIN pg_catalog.pg_rewrite r ON r.ev_class = v.oid AND r.ev_type = '1'
    WHERE v.oid = ANY (ARRAY(SELECT oid FROM beneath)) AND v.relkind = 'v'
),
-- The column that each column of a plain view shows. Entries of its subqueries come earlier in the tree.
shown AS MATERIALIZED (
    SELECT DISTINCT ON (views.oid, a.attnum) views.oid, a.attnum, entry[3]::oid AS from_oid, entry[4]::int2 AS from_attnum
    FROM views, regexp_matches(tree, ':resno (\d+) :resname ((?:[^ \\]|\\.)+) :ressortgroupref \d+ :resorigtbl (\d+) :resorigcol (-?\d+)', 'g')
        WITH ORDINALITY AS entries (entry, place), pg_catalog.pg_attribute a
    WHERE is_plain AND a.attrelid = views.oid AND a.attnum = entry[1]::int2
    ORDER BY views.oid, a.attnum, a.attname = entry[2] DESC, place DESC
),
steps (attnum, oid, stored_attnum, depth) AS (
    SELECT attnum, attrelid, attnum, 0 FROM pg_catalog.pg_attribute
    WHERE attrelid = found.oid AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT steps.attnum, from_oid, from_attnum, depth + 1
    FROM steps JOIN shown ON shown.oid = steps.oid AND shown.attnum = stored_attnum
    WHERE from_attnum > 0 AND depth < 32
),
origins AS (SELECT DISTINCT ON (attnum) * FROM steps ORDER BY attnum, depth DESC),
family (root, oid) AS (
    SELECT DISTINCT oid, oid FROM origins
    UNION
    SELECT root, i.inhrelid FROM pg_catalog.pg_inherits i JOIN family ON i.inhparent = family.oid
),
members AS (
    SELECT relkind, relpages, (SELECT amname FROM pg_catalog.pg_am WHERE oid = relam) AS storage
    FROM pg_catalog.pg_class WHERE oid = ANY (ARRAY(SELECT oid FROM family))
)
SELECT json_build_object(
    'is_view', c.relkind = 'v',
    'is_remote', EXISTS (SELECT FROM members WHERE relkind = 'f'),
    -- Citus puts this trigger on each of its tables. Its own catalog cannot be named where it is absent.
    'is_in_citus', EXISTS (
        SELECT FROM pg_catalog.pg_trigger
        WHERE tgrelid = ANY (ARRAY(SELECT oid FROM beneath UNION SELECT oid FROM family))
          AND (SELECT proname FROM pg_catalog.pg_proc WHERE oid = tgfoid) = 'citus_truncate_trigger'),
    'pages', (
        SELECT sum(greatest(relpages, 0)) FROM members WHERE relkind <> 'v'
        HAVING NOT bool_or(relkind = 'f' OR coalesce(storage, 'heap') <> 'heap')),
    'rows', c.reltuples,
    'settings', (
        SELECT json_object_agg(name, substring(current_setting(name, true), '^\d{1,9}$')::int)
        FROM unnest('{hnsw.ef_search, ivfflat.probes}'::text[]) name),
    'leaves_out_rows', EXISTS (SELECT FROM views WHERE NOT is_plain OR tree ~ ':quals \{'),
    'has_row_security', EXISTS (
        SELECT FROM beneath, LATERAL (SELECT * FROM pg_catalog.pg_class WHERE oid = beneath.oid OFFSET 0) t
        WHERE t.relrowsecurity AND CASE WHEN reader IS NULL THEN row_security_active(t.oid) ELSE
            (SELECT NOT (rolsuper OR rolbypassrls) FROM pg_catalog.pg_roles WHERE oid = reader)
            AND (t.relforcerowsecurity OR NOT pg_has_role(reader, t.relowner, 'USAGE')) END),
    'beneath', ARRAY(SELECT DISTINCT oid::int8 FROM beneath),
    'languages', ARRAY(
        SELECT json_build_object('name', cfgname, 'printed', oid::regconfig::text,
            'schema', (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = cfgnamespace),
            'is_visible', pg_ts_config_is_visible(oid))
        FROM pg_catalog.pg_ts_config),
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
          AND NOT EXISTS (SELECT FROM members WHERE storage = 'columnar')
        ORDER BY a.attnum),
    'columns', ARRAY(
        SELECT json_build_object(
            'name', a.attname,
            'table', origins.oid::int8,
            'quoted', quote_ident(coalesce((
                SELECT attname FROM pg_catalog.pg_attribute
                WHERE attrelid = origins.oid AND attnum = stored_attnum), a.attname)),
            'type_name', base.typname,
            'type_schema', (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = base.typnamespace),
            'category', base.typcategory,
            'modifier', greatest(a.atttypmod, t.typtypmod),
            'readable', has_column_privilege(c.oid, a.attnum, 'SELECT'),
            'generated', (
                SELECT pg_get_expr(d.adbin, d.adrelid, true) FROM pg_catalog.pg_attrdef d
                JOIN pg_catalog.pg_attribute stored ON stored.attrelid = d.adrelid AND stored.attnum = d.adnum
                WHERE stored.attgenerated = 's' AND d.adrelid = origins.oid AND d.adnum = stored_attnum))
        FROM pg_catalog.pg_attribute a JOIN origins USING (attnum)
        JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
        JOIN pg_catalog.pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
        WHERE a.attrelid = c.oid
        ORDER BY a.attnum),
    -- One entry for each key of each index that could serve a search.
    'indexes', ARRAY(
        SELECT json_build_object(
            'name', index.relname,
            'table', root::int8,
            'method', am.amname,
            'key', pg_get_indexdef(index.oid, place, true),
            'key_name', (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = index.oid AND attnum = place),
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
          AND (family.oid = root OR NOT index.relispartition OR NOT EXISTS (
              SELECT FROM pg_catalog.pg_inherits link
              JOIN pg_catalog.pg_index parent ON parent.indexrelid = link.inhparent
              WHERE link.inhrelid = index.oid AND parent.indisvalid))
        ORDER BY family.oid <> root, i.indpred IS NOT NULL, index.relname),
    'fingerprint',
