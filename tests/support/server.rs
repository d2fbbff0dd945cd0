//! PostgreSQL servers: the one that tests share, and private ones.

use std::ops::Deref;
use std::sync::{Arc, LazyLock, OnceLock};

use pgwright_bootstrap::{Cluster, ClusterOptions, NEWEST_POSTGRES, Postgres};

use super::Session;

static SHARED: OnceLock<Server> = OnceLock::new();

/// A running server on loopback TCP and a Unix socket. It has every method of [`Cluster`].
#[derive(Clone)]
pub struct Server(Arc<Cluster>);

impl Server {
    /// The server that tests share. None may stop it or change its settings.
    pub fn shared() -> &'static Self {
        SHARED.get_or_init(|| {
            Self::private(
                ClusterOptions::default()
                    .setting("max_connections", "400")
                    .setting("max_locks_per_transaction", "256"),
            )
        })
    }

    pub(super) fn is_shared(&self) -> bool {
        SHARED.get().is_some_and(|shared| Arc::ptr_eq(&shared.0, &self.0))
    }

    /// A server for one test to stop, restart or configure. It takes a second or two to start.
    pub fn private(options: ClusterOptions) -> Self {
        Self::private_of(Self::postgres(), options)
    }

    /// A private server of another installation.
    pub fn private_of(postgres: &Postgres, options: ClusterOptions) -> Self {
        Self(Arc::new(Cluster::create(postgres, &for_tests(options)).expect("PostgreSQL starts")))
    }

    /// A node for a Citus cluster, from the installation that `scripts/test --citus` names.
    pub fn citus_node() -> Self {
        let bin = std::env::var("PGWRIGHT_CITUS_BIN").expect("run scripts/test --citus BIN");
        // The nodes sign in to each other as each role.
        let options = for_tests(ClusterOptions::default().hba("host all all 127.0.0.1/32 trust"))
            .setting("shared_preload_libraries", "citus,pg_stat_statements")
            .setting("max_connections", "300")
            .setting("autovacuum", "off");
        let postgres = Postgres::at(bin).unwrap();
        Self(Arc::new(Cluster::create(&postgres, &options).expect("Citus starts")))
    }

    /// A streaming standby of a private server. [`super::Database::on`] reaches a database there.
    pub fn standby(&self) -> Self {
        Self(Arc::new(
            self.0.standby(&for_tests(ClusterOptions::default())).expect("the standby starts"),
        ))
    }

    /// Restarts a private server with other options.
    pub fn reconfigure(&self, options: ClusterOptions) {
        self.configure(&for_tests(options))
            .and_then(|()| self.restart())
            .expect("PostgreSQL restarts");
    }

    /// The installation under test: `PGWRIGHT_PG_BIN`, or else the newest from conda-forge.
    pub fn postgres() -> &'static Postgres {
        static POSTGRES: LazyLock<Postgres> = LazyLock::new(|| {
            Postgres::find(NEWEST_POSTGRES, &["pgvector", "postgis"])
                .expect("the tests need PostgreSQL")
        });
        &POSTGRES
    }

    /// The major version, such as 18.
    pub fn version(&self) -> u32 {
        let sql = "SELECT current_setting('server_version_num')::int / 10000";
        Session::open(self, "postgres").value(sql).parse().unwrap()
    }
}

impl Deref for Server {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.0
    }
}

fn for_tests(options: ClusterOptions) -> ClusterOptions {
    options
        .tcp()
        .setting("shared_preload_libraries", "pg_stat_statements")
        .setting("full_page_writes", "off")
        // SCRAM's hashing is slow in an unoptimised build. Every other role does use it.
        .hba("host all postgres 127.0.0.1/32 password")
}
