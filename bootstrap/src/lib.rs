//! Obtains PostgreSQL and runs a private server, for pgwright's demo and tests.
//!
//! ```no_run
//! use pgwright_bootstrap::{Cluster, ClusterOptions, NEWEST_POSTGRES, Postgres};
//!
//! let postgres = Postgres::find(NEWEST_POSTGRES, &["pgvector"])?;
//! let cluster = Cluster::create(&postgres, &ClusterOptions::default())?;
//! cluster.run_script("postgres", "CREATE EXTENSION vector")?;
//! println!("{}", cluster.socket_url("postgres"));
//! # anyhow::Ok(())
//! ```

#![warn(missing_docs)]

mod cluster;
pub mod conda;
mod enclosure;
mod options;
mod postgres;

pub use cluster::{Cluster, SUPERUSER, free_port};
pub use options::ClusterOptions;
pub use postgres::{NEWEST_POSTGRES, Postgres};
