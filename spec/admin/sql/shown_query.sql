{#- The text of `s.query` that a caller may see, with the CTE `hidden_names`. It is withheld when it names
    something that the schema policy hides. The gate has cut it where a password would follow. -#}
CASE WHEN EXISTS (SELECT FROM hidden_names) AND EXISTS (
    SELECT FROM regexp_matches(s.query, '"((?:[^"]|"")+)"|([[:alpha:]_][[:alnum:]_$]*)', 'g') word
    WHERE coalesce(replace(word[1], '""', '"'), lower(word[2])) IN (SELECT name FROM hidden_names))
  THEN '(hidden by the schema policy)'
  ELSE s.query
END
