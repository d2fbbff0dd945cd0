//! The databases that callers name for themselves, with `connect_db` or in headers.
//!
//! Invariant: a pool is found only by the whole login that opened it, password included, and a
//! handle only by the caller that it was given to. Sessions and handles keep the login and not
//! the pool, so that the number of pools stays bounded and a dropped one is simply opened again.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio_util::task::TaskTracker;

use super::caller::Caller;
use super::login::{Handle, Login, PoolKey};
use crate::config::{ConnectionSettings, DbHosts, Defaults, Settings};
use crate::connect::Target;
use crate::database::Database;
use crate::expiring::Expiring;
use crate::gate::Rules;
use crate::lock;
use crate::secret::Secret;
use crate::{Code, Error, Missing, Result, secret};

const DEFAULT_POOLS: NonZeroUsize = NonZeroUsize::new(64).expect("not zero");
const POOL_LIFETIME: Duration = Duration::from_secs(300);
const HANDLE_PREFIX: &str = "db_";

/// The pools and handles of callers' own databases.
pub struct CallerDatabases {
    defaults: Defaults,
    rules: Rules,
    secret: Arc<Secret>,
    hosts: DbHosts,
    cleanups: TaskTracker,
    pools: Mutex<Expiring<PoolKey, Arc<Database>>>,
    handles: Mutex<Expiring<String, Arc<Handle>>>,
}

impl CallerDatabases {
    pub(super) fn new(settings: &Settings, secret: Arc<Secret>, cleanups: TaskTracker) -> Self {
        let http = &settings.http;
        let pools = http.max_caller_databases.unwrap_or(DEFAULT_POOLS);
        Self {
            defaults: settings.defaults,
            rules: settings.rules.clone(),
            secret,
            hosts: settings.db_hosts.clone(),
            cleanups,
            pools: Mutex::new(Expiring::new(pools, POOL_LIFETIME)),
            handles: Mutex::new(Expiring::new(http.session_limit(), http.idle_timeout())),
        }
    }

    /// The database of a login that comes with every request. Nothing is opened yet.
    pub fn database(&self, caller: &Caller, login: Login) -> Result<Arc<Database>> {
        self.pool(&self.admit(caller, login)?)
    }

    /// Signs in, and gives a new handle. Only then does the database become the default of the
    /// caller's session, so that a failure leaves the earlier one in place.
    pub async fn connect(&self, caller: &Caller, login: Login) -> Result<(String, Arc<Database>)> {
        let key = self.admit(caller, login)?;
        let known = lock(&self.pools).get_if(&key, |_| true).cloned();
        let database = known.map_or_else(|| self.prepare(&key.login), Ok)?;
        database.inspect().await?;
        lock(&self.pools).put(key.clone(), Arc::clone(&database));

        let name = format!("{HANDLE_PREFIX}{}", secret::generate()?);
        let handle = Arc::new(Handle { name: name.clone(), session: serial(caller), key });
        if let Some(session) = &caller.session {
            *lock(&session.chosen) = Some(Arc::clone(&handle));
        }
        lock(&self.handles).put(name.clone(), handle);
        Ok((name, database))
    }

    /// Ends a handle, by default the one that the caller's session uses, and closes its connections.
    pub fn disconnect(&self, caller: &Caller, name: Option<&str>) -> Result<()> {
        let handle = match name {
            Some(name) => self.handle(caller, name)?,
            None => chosen(caller).ok_or_else(|| {
                Error::invalid("this session has not connected to a database of its own")
                    .with_hint("Set `connection` to the handle of the one to close.")
            })?,
        };
        if let Some(session) = &caller.session {
            lock(&session.chosen).take_if(|chosen| Arc::ptr_eq(chosen, &handle));
        }
        lock(&self.handles).remove(&handle.name);
        lock(&self.pools).remove(&handle.key);
        Ok(())
    }

    /// The pools that are open.
    pub fn databases(&self) -> Vec<Arc<Database>> {
        lock(&self.pools).values().cloned().collect()
    }

    /// What `connect_db` chose for the caller's session, else what the request's headers name.
    pub(super) fn own(&self, caller: &Caller) -> Result<Option<Arc<Database>>> {
        match chosen(caller) {
            Some(handle) => self.pool(&handle.key).map(Some),
            None => Ok(caller.database.clone()),
        }
    }

    /// The database behind a name, or `None` if the name does not have the form of a handle.
    pub(super) fn by_handle(&self, caller: &Caller, name: &str) -> Result<Option<Arc<Database>>> {
        if !name.strip_prefix(HANDLE_PREFIX).is_some_and(secret::has_form) {
            return Ok(None);
        }
        self.pool(&self.handle(caller, name)?.key).map(Some)
    }

    fn handle(&self, caller: &Caller, name: &str) -> Result<Arc<Handle>> {
        let is_mine = |handle: &Arc<Handle>| {
            handle.key.subject.as_deref() == caller.subject() && handle.session == serial(caller)
        };
        let listed = lock(&self.handles).get_if(name, is_mine).cloned();
        // A session's default lasts as long as the session.
        listed.or_else(|| chosen(caller).filter(|handle| handle.name == name)).ok_or_else(|| {
            Error::new(Code::UnknownConnection, "this handle is unknown, or has expired")
                .with_missing(Missing::Handle)
        })
    }

    fn admit(&self, caller: &Caller, login: Login) -> Result<PoolKey> {
        // On stdio the caller is the operator's own agent, unless the operator says otherwise.
        let is_limited = caller.is_remote || !self.hosts.is_empty();
        if is_limited && !self.hosts.allows(&login.host, login.port) {
            return Err(Error::invalid("callers may not connect to this host and port")
                .with_hint("The operator can add it to --allow-db-hosts."));
        }
        Ok(PoolKey { subject: caller.subject().map(str::to_owned), login })
    }

    fn pool(&self, key: &PoolKey) -> Result<Arc<Database>> {
        let mut pools = lock(&self.pools);
        if let Some(database) = pools.get_if(key, |_| true) {
            return Ok(Arc::clone(database));
        }
        let database = self.prepare(&key.login)?;
        pools.put(key.clone(), Arc::clone(&database));
        Ok(database)
    }

    fn prepare(&self, login: &Login) -> Result<Arc<Database>> {
        let Login { host, port, user, password, database } = login;
        let target = Target::for_caller(host, *port, user, password, database)
            .map_err(|error| Error::invalid(error.to_string()))?;
        // No name of the operator's has an `@`, so this one can never stand in for one of those.
        let name = format!("{user}@{host}:{port}/{database}");
        let mut settings = ConnectionSettings::for_caller(name, target, &self.defaults);
        settings.policy.rules.clone_from(&self.rules);
        Ok(Database::new(settings, Arc::clone(&self.secret), self.cleanups.clone()))
    }
}

fn chosen(caller: &Caller) -> Option<Arc<Handle>> {
    lock(&caller.session.as_ref()?.chosen).clone()
}

fn serial(caller: &Caller) -> Option<u64> {
    caller.session.as_ref().map(|session| session.serial)
}
