//! Each call runs as its caller: under the role and the settings that its claims give it.

mod claims;
mod crowd;

use crate::support::*;

/// Twenty tenants, as PostgREST and Supabase set them up: a role that signs in and can do
/// nothing, and the roles that it may take on.
struct Desk {
    db: Database,
    login: Role,
    support: String,
    finance: String,
}

impl Desk {
    fn new() -> Self {
        let db = Database::new(
            "CREATE TABLE tickets AS
             SELECT id, 1 + id % 20 AS tenant, 'printer trouble of tenant' || (1 + id % 20) || 'x' AS body
             FROM generate_series(1, 4000) id WHERE id % 20 >= id % 7;
             ALTER TABLE tickets ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY;
             CREATE INDEX ON tickets USING gin (to_tsvector('english', body));
             CREATE POLICY own ON tickets USING (tenant = current_setting('app.tenant_id')::int);
             CREATE TABLE diaries AS VALUES ('ann', 'hers'), ('bob', 'his');
             ALTER TABLE diaries ENABLE ROW LEVEL SECURITY;
             CREATE POLICY own ON diaries
               USING (column1 = current_setting('request.jwt.claims', true)::jsonb ->> 'sub');
             CREATE TABLE invoices AS SELECT 7 AS total;
             ANALYZE",
        );
        let support = db.role("GRANT ALL ON tickets, diaries TO {role}").name;
        let finance = db.role("GRANT SELECT ON invoices TO {role}").name;
        let login = db.role(&format!(
            "ALTER ROLE {{role}} NOINHERIT; GRANT {support}, {finance} TO {{role}}"
        ));
        Self { db, login, support, finance }
    }

    fn config(&self, url: &str) -> String {
        let Self { support, finance, .. } = self;
        format!(
            "defaults: {{ acquire_timeout_s: 60 }}
connections:
  - name: desk
    dsn: '{url}'
    access: write
    session:
      role: {{ claim: role, allowed: [{support}, {finance}] }}
      settings:
        app.tenant_id: {{ claim: app_metadata.tenant_id }}
        app.channel: agent
        request.jwt.claims: {{ claims: all }}
"
        )
    }

    /// A command on the desk's config, with a `--claim` for each of `claims`.
    fn run(&self, command: &[&str], claims: &[&str]) -> Pgwright {
        let flags: Vec<_> = claims.iter().flat_map(|claim| ["--claim", claim]).collect();
        let run = pgwright(command).args(&["--config", "desk.yaml"]).args(&flags);
        run.file("desk.yaml", self.config(&self.db.url_as(&self.login)))
    }
}
