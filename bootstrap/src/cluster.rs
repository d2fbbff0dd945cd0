//! A throwaway PostgreSQL server that only this user can reach.

use std::fs;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};

use crate::enclosure::Enclosure;
use crate::{ClusterOptions, Postgres};

/// The name of every cluster's superuser.
pub const SUPERUSER: &str = "postgres";

/// Unicode's rules of case, under a name that the system is sure to know.
const CTYPE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// A server in a private temporary folder, in UTF-8 and UTC, that sorts by code point.
///
/// The server stops and the folder goes when this is dropped, and also when the process ends
/// without dropping it: on exit, on Ctrl-C, or killed.
#[derive(Debug)]
pub struct Cluster {
    postgres: Postgres,
    enclosure: Enclosure,
    port: u16,
    password: String,
}

impl Cluster {
    /// Makes an empty cluster and starts it.
    pub fn create(postgres: &Postgres, options: &ClusterOptions) -> Result<Self> {
        let enclosure = Enclosure::create(&postgres.program("pg_ctl"))?;
        let password = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        enclosure.write("password", password.as_bytes())?;
        let locale = ["--encoding=UTF8", "--locale=C", "--lc-ctype", CTYPE];
        let account = ["--username", SUPERUSER, "--pwfile=password", "--auth=scram-sha-256"];
        let args = [&["--pgdata=data", "--no-sync"][..], &locale, &account].concat();
        enclosure.run(&postgres.program("initdb"), &args)?;
        Self::launch(postgres, enclosure, password, options)
    }

    /// Starts a streaming standby of this cluster, with the same roles and passwords.
    pub fn standby(&self, options: &ClusterOptions) -> Result<Self> {
        let enclosure = Enclosure::create(&self.postgres.program("pg_ctl"))?;
        let source = self.socket_url("postgres");
        let args = ["--pgdata=data", "--no-sync", "--checkpoint=fast", "-R", "--dbname", &source];
        enclosure.run(&self.postgres.program("pg_basebackup"), &args)?;
        Self::launch(&self.postgres, enclosure, self.password.clone(), options)
    }

    fn launch(
        postgres: &Postgres,
        enclosure: Enclosure,
        password: String,
        options: &ClusterOptions,
    ) -> Result<Self> {
        // Without TCP the port only names the socket, in a folder that no other server shares.
        let port = if options.tcp { free_port()? } else { 5432 };
        let cluster = Self { postgres: postgres.clone(), enclosure, port, password };
        cluster.configure(options)?;
        cluster.start()?;
        Ok(cluster)
    }

    /// Replaces the configuration. It takes effect at the next start or `pg_reload_conf()`.
    pub fn configure(&self, options: &ClusterOptions) -> Result<()> {
        let settings = options.postgresql_conf(&[
            ("listen_addresses", if options.tcp { "127.0.0.1" } else { "" }),
            ("port", &self.port.to_string()),
            ("unix_socket_directories", &self.socket_folder().to_string_lossy()),
            ("timezone", "UTC"),
            ("default_text_search_config", "pg_catalog.english"),
            // The data dies with the process anyway.
            ("fsync", "off"),
            // The default needs /dev/shm, which containers keep small.
            ("dynamic_shared_memory_type", "mmap"),
        ]);
        self.enclosure.write("data/postgresql.conf", settings.as_bytes())?;
        self.enclosure.write("data/pg_hba.conf", options.pg_hba_conf().as_bytes())?;
        for (name, contents) in &options.files {
            self.enclosure.write(&format!("data/{name}"), contents)?;
        }
        Ok(())
    }

    /// Starts a stopped server on the port that it had, and waits until it takes connections.
    pub fn start(&self) -> Result<()> {
        self.pg_ctl(&["start", "--log=server.log"])
            .with_context(|| format!("PostgreSQL did not start; its log says:\n{}", self.log()))
    }

    /// Ends every session and stops the server. Its data stays.
    pub fn stop(&self) -> Result<()> {
        self.pg_ctl(&["stop", "--mode=fast"])
    }

    /// Stops the server and starts it again.
    pub fn restart(&self) -> Result<()> {
        self.stop()?;
        self.start()
    }

    fn pg_ctl(&self, args: &[&str]) -> Result<()> {
        self.enclosure.run(&self.postgres.program("pg_ctl"), &[args, &["--pgdata=data"]].concat())
    }

    /// Runs a psql script as the superuser, up to its first error.
    pub fn run_script(&self, database: &str, script: &str) -> Result<()> {
        // Several threads may run scripts at once.
        static WRITTEN: AtomicU32 = AtomicU32::new(0);
        let file = format!("script-{}.sql", WRITTEN.fetch_add(1, Ordering::Relaxed));
        self.enclosure.write(&file, script.as_bytes())?;
        let url = format!("{}&client_encoding=UTF8", self.socket_url(database));
        let args = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--file", &file, &url];
        self.enclosure.run(&self.postgres.program("psql"), &args)
    }

    /// The superuser's URL for a database (whose name needs no escaping) over the Unix socket.
    pub fn socket_url(&self, database: &str) -> String {
        self.socket_url_as(SUPERUSER, database)
    }

    /// The same for another role.
    pub fn socket_url_as(&self, role: &str, database: &str) -> String {
        let folder = self.socket_folder().display();
        format!("postgresql:///{database}?host={folder}&port={}&user={role}", self.port)
    }

    /// The folder of the Unix socket, which libpq takes as `host`.
    pub fn socket_folder(&self) -> &Path {
        self.enclosure.path()
    }

    /// The server's port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The superuser's random password, which TCP asks for.
    pub fn password(&self) -> &str {
        &self.password
    }

    /// What the server has logged so far.
    pub fn log(&self) -> String {
        let log = fs::read(self.enclosure.path().join("server.log")).unwrap_or_default();
        String::from_utf8_lossy(&log).into_owned()
    }
}

/// A port of 127.0.0.1 on which nothing listens at this moment.
pub fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}
