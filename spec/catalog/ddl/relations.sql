{#- CTEs: in `relations`, the `table` argument and its partitions.

    `attached` is false when there is no parent, or the schema policy hides one. `inherits` says that
    CREATE TABLE names the parent and takes its columns from it. A partition does so only when PARTITION OF
    would reproduce it exactly; any other is spelled out and then attached. So is a child that
    declares all of its columns and constraints itself, or whose columns INHERITS would put in another order. -#}
{% include "../sql/table_members.sql" %},
{% include "../sql/hidden.sql" %},
shapes AS MATERIALIZED (
  SELECT m.oid, m.depth, concat(
    ARRAY(
      SELECT (a.attname, a.attnotnull, a.attstorage, a.attcompression,
        pg_get_expr(d.adbin, CASE a.attgenerated WHEN '' THEN 0 ELSE m.oid END))
      FROM pg_attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
      WHERE a.attrelid = m.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum),
    ARRAY(
      SELECT (k.conname, CASE WHEN NOT k.convalidated THEN m.oid END)
      FROM pg_constraint k WHERE k.conrelid = m.oid AND k.contype IN ('c', 'n') ORDER BY k.conname)) AS shape
  FROM members m {% if not include_partitions %}WHERE m.depth = 0{% endif %}
),
relations AS MATERIALIZED (
  SELECT c.*, s.depth, {% include "../sql/qualified_name.sql" %} AS name, parents.names AS parents,
    parents.clauses AS inherit_clauses, attached,
    CASE c.relkind WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END AS noun,
    attached AND (NOT c.relispartition AND EXISTS (
        SELECT FROM pg_attribute a WHERE a.attrelid = c.oid AND NOT a.attislocal AND NOT a.attisdropped
        UNION ALL SELECT FROM pg_constraint k WHERE k.conrelid = c.oid AND NOT k.conislocal)
      AND (SELECT array_agg(a.attnum ORDER BY a.attnum) IS NOT DISTINCT FROM array_agg(a.attnum ORDER BY given.place, a.attnum)
        FROM pg_attribute a, LATERAL (
          SELECT min(ARRAY[i.inhseqno, p.attnum]) AS place
          FROM pg_inherits i JOIN pg_attribute p ON (p.attrelid, p.attname) = (i.inhparent, a.attname)
          WHERE i.inhrelid = c.oid) given
        WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped)
      OR c.relispartition AND s.depth > 0 AND c.relkind <> 'f'
      AND (parents.first, s.shape) IN (SELECT oid, shape FROM shapes WHERE oid IN (SELECT oid FROM members WHERE relkind = 'p'))
      AND parents.tablespace IN (0, c.reltablespace) AND parents.method IN (0, c.relam)
      AND NOT EXISTS ({% include "renamed_indexes.sql" %})) AS inherits
  FROM shapes s JOIN pg_class c ON c.oid = s.oid, LATERAL (
    SELECT string_agg({% include "../sql/qualified_name.sql" %}, ', ' ORDER BY i.inhseqno) AS names,
      string_agg('INHERIT ' || {% include "../sql/qualified_name.sql" %}, ', ' ORDER BY i.inhseqno) AS clauses,
      min(c.oid) AS first, min(c.reltablespace) AS tablespace, min(c.relam) AS method,
      coalesce(bool_and(c.oid NOT IN (SELECT oid FROM hidden)), false) AS attached
    FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhparent WHERE i.inhrelid = s.oid
  ) parents
  WHERE c.oid NOT IN (SELECT oid FROM hidden)
)
