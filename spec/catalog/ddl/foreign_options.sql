{#- An aggregate over pg_options_to_table: the list in an OPTIONS clause, without credentials. -#}
string_agg(format('%I %L', option_name,
  CASE WHEN concat(option_name, '=', option_value) ~* '(password|secret|token)\w*=|://[^/@\s]*:\S*@|=\[masked]$' THEN '********'
    ELSE option_value END), ', ')
