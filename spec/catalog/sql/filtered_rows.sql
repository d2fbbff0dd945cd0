{#- A notice for a read of the `table` argument that does not see every row. -#}
SELECT format('Row-level security applies: role %I sees only the rows that its policies allow.', current_user)
WHERE row_security_active({{ table.oid }}) /* pgwright */
