//! What the calls to one connection share: its pool, its rate limit and what is known of its server.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::baseline::Baseline;
use super::connector::housekeep;
use super::lease::Lease;
use super::pool::{self, PoolUse};
use super::profile::Profile;
use super::shapes::KnownShapes;
use super::{inspection, rate, types};
use crate::config::ConnectionSettings;
use crate::secret::Secret;
use crate::{Code, Error, Result, lock};

/// How long what was learnt of the role and the server is trusted.
const PROFILE_LIFETIME: Duration = Duration::from_secs(60);
/// The same for a role that was found unsafe, so that a mended role soon works.
const UNSAFE_PROFILE_LIFETIME: Duration = Duration::from_secs(1);

/// A database that tools can use. It connects whenever it must.
pub struct Database {
    /// The rules for calls to it.
    pub settings: Arc<ConnectionSettings>,
    pub(super) pool: pool::Pool,
    known: Mutex<Known>,
    /// Lets one call inspect the role while the others wait for its answer.
    inspecting: tokio::sync::Mutex<()>,
    pub(super) types: types::Types,
    pub(super) shapes: KnownShapes,
    /// Gives the key of the `hash` mask.
    pub(super) secret: Arc<Secret>,
    rate: rate::Window,
    /// Tells this database from every other that the process has had.
    pub(super) serial: u64,
}

#[derive(Default)]
struct Known {
    profile: Option<(Instant, Arc<Profile>)>,
    last_error: Option<String>,
    /// Fires when `reconnect` is called.
    interrupt: CancellationToken,
}

/// Whether a connection can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It has not been tried yet.
    Pending,
    /// Its last use worked.
    Available,
    /// Its server could not be reached.
    Unavailable,
    /// It is meant to be read-only, and its role can write.
    Unsafe,
}

impl Status {
    /// The name that clients see.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Available => "available",
            Self::Unavailable => "unavailable",
            Self::Unsafe => "unsafe",
        }
    }
}

impl Database {
    /// Opens nothing yet. Work that outlives a call, such as a cancel, is added to `cleanups`.
    pub fn new(
        settings: ConnectionSettings,
        secret: Arc<Secret>,
        cleanups: TaskTracker,
    ) -> Arc<Self> {
        static CREATED: AtomicU64 = AtomicU64::new(0);
        let settings = Arc::new(settings);
        Arc::new(Self {
            pool: pool::Pool::new(Arc::clone(&settings), cleanups),
            rate: rate::Window::new(
                settings.rate_limit_per_minute,
                settings.caller_rate_limit_per_minute,
            ),
            settings,
            known: Mutex::default(),
            inspecting: tokio::sync::Mutex::default(),
            types: types::Types::default(),
            shapes: KnownShapes::default(),
            secret,
            serial: CREATED.fetch_add(1, Ordering::Relaxed),
        })
    }

    /// The connection's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The status as last seen, with the cause if it is bad.
    pub fn status(&self) -> (Status, Option<String>) {
        let known = self.known();
        match (&known.last_error, &known.profile) {
            (Some(error), _) => (Status::Unavailable, Some(error.clone())),
            (None, None) => (Status::Pending, None),
            (None, Some((_, profile))) => match self.check_role(profile) {
                Ok(()) => (Status::Available, None),
                Err(error) => (Status::Unsafe, Some(error.message.clone())),
            },
        }
    }

    /// How much of the pool is in use.
    pub fn pool_use(&self) -> PoolUse {
        self.pool.usage()
    }

    /// What is known of the role and the server. Fails for a connection that is unsafe.
    pub async fn profile(&self) -> Result<Arc<Profile>> {
        let profile = match self.fresh_profile() {
            Some(profile) => profile,
            None => Box::pin(self.inspect_once()).await?,
        };
        self.check_role(&profile).map(|()| profile)
    }

    /// Inspects the role and the server now, whether or not the role is safe.
    pub async fn inspect(&self) -> Result<Arc<Profile>> {
        let profile = Arc::new(
            inspection::inspect(&self.pool, &self.settings)
                .await
                .inspect_err(|error| self.note_failure(error))?,
        );
        self.types.forget();
        let mut known = self.known();
        (known.profile, known.last_error) = (Some((Instant::now(), Arc::clone(&profile))), None);
        Ok(profile)
    }

    /// Brings [`Self::status`] up to date. A pool that is busy is left alone, since it works.
    pub async fn probe(&self) {
        let pool = self.pool_use();
        if (pool.idle > 0 || pool.open < pool.max) && self.profile().await.is_ok() {
            // Taking a session notices one that has died, and records why no other can be had.
            let _ = self.lease().await;
        }
    }

    /// Inspects the role and opens the pool's minimum of sessions, so that no call waits for either.
    /// A failure shows in [`Self::status`], and the next call tries again.
    pub(crate) async fn open_minimum(self: Arc<Self>) {
        let minimum = self.settings.pool_min;
        if minimum > 0 && self.profile().await.is_ok() && self.pool_use().open < minimum {
            // The pool opens a session only while all the others are in use.
            futures_util::future::join_all((0..minimum).map(|_| self.lease())).await;
        }
    }

    /// Stops this process's calls on the connection.
    pub fn interrupt(&self) {
        std::mem::take(&mut self.known().interrupt).cancel();
    }

    /// Closes the idle connections, and inspects the role again on a new one.
    pub async fn reconnect(&self) {
        {
            let mut known = self.known();
            (known.profile, known.last_error) = (None, None);
        }
        self.pool.close_idle();
        // The outcome is in the status.
        let _ = self.profile().await;
    }

    /// Counts a call against the rate limits.
    pub(crate) fn admit(&self, subject: Option<&str>) -> Result<()> {
        self.rate.admit(subject)
    }

    /// Ends the idle connections.
    pub(crate) fn close_idle(&self) {
        self.pool.close_idle();
    }

    async fn inspect_once(&self) -> Result<Arc<Profile>> {
        let waiting_since = Instant::now();
        let _turn = self.inspecting.lock().await;
        match (self.fresh_profile(), self.status()) {
            (Some(profile), _) => Ok(profile),
            // Queued calls share one slow failure, or each would wait for all before it.
            (None, (Status::Unavailable, Some(cause)))
                if waiting_since.elapsed() > UNSAFE_PROFILE_LIFETIME =>
            {
                Err(Error::new(Code::ConnectionUnavailable, cause))
            }
            (None, _) => self.inspect().await,
        }
    }

    fn fresh_profile(&self) -> Option<Arc<Profile>> {
        let (at, profile) = self.known().profile.clone()?;
        let lifetime =
            if self.refuses(&profile) { UNSAFE_PROFILE_LIFETIME } else { PROFILE_LIFETIME };
        (at.elapsed() < lifetime).then_some(profile)
    }

    fn refuses(&self, profile: &Profile) -> bool {
        self.settings.refuse_privileged_role && profile.is_privileged()
    }

    fn check_role(&self, profile: &Profile) -> Result<()> {
        if !self.refuses(profile) {
            return Ok(());
        }
        let message = format!(
            "`{}` is read-only, but its role `{}` {}",
            self.name(),
            profile.role,
            profile.privileges.join("; ")
        );
        let remedy = profile
            .revocation()
            .unwrap_or_else(|| "make a read-only role with `pgwright grants`".to_owned());
        Err(Error::new(Code::ConnectionUnsafe, message)
            .with_hint(format!("The operator can {remedy}, or set `allow_privileged_role: true`.")))
    }

    /// A session whose baseline is known.
    pub(super) async fn lease(&self) -> Result<Lease> {
        let lease = async {
            let mut lease = self.pool.lease().await?;
            if lease.pooled().baseline.is_none() {
                let question = Baseline::question(lease.announced_pid);
                let answer = Box::pin(housekeep(&mut lease, &[&question])).await?;
                lease.pooled_mut().learn_baseline(&answer, &self.settings)?;
            }
            Ok(lease)
        };
        let lease = lease.await.inspect_err(|error| self.note_failure(error))?;
        self.known().last_error = None;
        Ok(lease)
    }

    /// Fires when `reconnect` is called.
    pub(super) fn interruption(&self) -> CancellationToken {
        self.known().interrupt.clone()
    }

    fn note_failure(&self, error: &Error) {
        if error.code == Code::ConnectionUnavailable {
            let mut known = self.known();
            // The server that answers next may be another.
            (known.profile, known.last_error) = (None, Some(error.message.clone()));
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        lock(&self.known)
    }
}
