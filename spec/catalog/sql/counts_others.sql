{#- A condition on `root`: its statistics count the rows of other callers, whom row security keeps apart. -#}
(current_setting('pgwright.callers_differ', true) = 'on' AND row_security_active(root))
