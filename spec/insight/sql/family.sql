{#- What the values of pg_type `t` are, for comparing and describing them. A domain counts as its base type. -#}
CASE WHEN t.typcategory = 'S' THEN 'text'
  WHEN t.typcategory = 'E' THEN 'enum'
  WHEN t.typoutput IN ('int2out'::regproc, 'int4out'::regproc, 'int8out'::regproc) THEN 'integer'
  WHEN t.typoutput IN ('numeric_out'::regproc, 'float4out'::regproc, 'float8out'::regproc) THEN 'number'
  WHEN t.typoutput = 'uuid_out'::regproc THEN 'uuid'
  WHEN t.typoutput IN ('json_out'::regproc, 'jsonb_out'::regproc) THEN 'json'
  WHEN t.typcategory = 'D' THEN 'time'
  WHEN t.typcategory = 'B' THEN 'boolean'
  WHEN t.typcategory = 'A' AND (SELECT e.typcategory IN ('S', 'E') FROM pg_type e WHERE e.oid = t.typelem) THEN 'texts'
  ELSE 'other' END
