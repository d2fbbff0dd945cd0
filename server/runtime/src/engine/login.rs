//! A caller's own way into a database, and the handle by which it is named again.

/// How a caller signs in to a database. It has no `Debug`, because of the password.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Login {
    /// One host name or IP address.
    pub host: String,
    /// The TCP port.
    pub port: u16,
    /// The role.
    pub user: String,
    /// Never empty, so that the server's own credentials cannot stand in.
    pub password: String,
    /// The name of the database.
    pub database: String,
}

/// What `connect_db` gave to one caller.
pub(super) struct Handle {
    pub(super) name: String,
    pub(super) session: Option<u64>,
    pub(super) key: PoolKey,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PoolKey {
    pub(super) subject: Option<String>,
    pub(super) login: Login,
}
