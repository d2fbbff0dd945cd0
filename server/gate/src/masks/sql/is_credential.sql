-- Whether the name and the type of pg_attribute `a` say that it holds a credential.
-- The first test is the quick one. The second reads `apiKey` and `API-KEY` as `api_key`.
(a.attname ~* '{stems}' AND
 pg_catalog.translate(pg_catalog.lower(pg_catalog.regexp_replace(a.attname, '([a-z0-9])([A-Z])', '\1_\2', 'g')), ' -', '__') ~
  ('^(?!(is|has|can|uses?|show|allow|requires?|needs?|must|force|num|no|max|min)_)'
   || '(?!(.*_)?(page|paging|next|continuation|idempotency|sync|lock|public|publishable)_?token$)'
   || '(?!(.*_)?(idempotency|public|cache|dedupe?|unique)_?key_(hash|digest)$)'
   || '(.*(pass_?(words?|wd|phrase|code)|secrets?|token|(access|refresh|api|auth)_?tokens|(api|private|secret)_?keys'
   ||   '|(remember|reset|activation|confirmation)_digest'
   ||   '|(api|private|priv|secret|access|signing|encryption|auth|master|hmac|activation|reset|recovery|session|hashed|encrypted)_?key'
   ||   '|key_(hash|digest)|secret_(key_base|answer|code)|(password|passwd)_reset_code|otp_?code|(backup|recovery)_?codes)'
   ||  '|(.*_)?(pwd|pw_?hash)|((user|db|smtp|ftp|admin|login|hashed|encrypted)_?)?(pass|pw)|pass_?hash)'
   || '(_?(hash|hashed|digest|salt|encrypted|enc|crypt|crypted|ciphertext|value|text|plain|plaintext|raw|md5|sha|bcrypt|scrypt|argon|base|hex|pem|data'
   ||   '|new|old|current|previous|confirmation|v?[0-9]+))*$')
 AND (SELECT t.typcategory = 'S' OR t.typname IN ('_text', '_varchar') OR t.typoutput = 'pg_catalog.byteaout'::pg_catalog.regproc
      FROM pg_catalog.pg_type t WHERE t.oid = a.atttypid))
